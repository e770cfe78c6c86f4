// What may be done to a document whose extensions we do not all know.
#pragma once
#include <set>
#include <vector>

#include "builders/job.h"
#include "core/json.h"
#include "core/result.h"

namespace databuild::model {

/// Refuses a document that requires an extension which we neither know nor decode.
Status CheckRequiredExtensions(const Json& root);

/// Adds it to `extensionsUsed` or `extensionsRequired`, unless it is there.
void DeclareExtension(Json& root, std::string_view list, const std::string& name);
/// From every object, and from both lists.
void RemoveExtension(Json& root, std::string_view name);

/// Removes unknown extensions that address a buffer directly, since buffers are merged.
/// Returns a warning for each.
std::vector<JobDiagnostic> DropBufferExtensions(Json& root);

/// Whether one is on `value` or on anything inside it.
bool HasUnknownExtension(const Json& value);

/// Every number in an unknown extension that could be an accessor's or a buffer view's index.
std::set<size_t> PossibleIndices(const Json& root);

}  // namespace databuild::model
