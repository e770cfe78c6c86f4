// What the leak gate is given to read, besides a manifest.
#pragma once
#include "manifests/gate/leak_gate.h"
#include "schema/schema.h"

namespace databuild {

/// Every file at or below these paths. One that cannot be what players get is an error: a dangling
/// link, a Git LFS pointer, or an empty file that is named outright.
Result<std::vector<std::string>> ListGivenFiles(const std::vector<std::string>& paths);

/// Takes declared types apart. `schema` must outlive it.
ContentReader DeclaredContent(const schema::Schema& schema);

}  // namespace databuild
