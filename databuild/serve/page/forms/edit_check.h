#pragma once
#include <functional>

#include "databuild/serve/live/live_project.h"

namespace databuild::serve {

/// A structured asset's source, by its path.
using SourceOf = std::function<Result<Bytes>(const std::string& path)>;

/// The first fault against the schema that `after` has and `before` lacks, so that a broken file
/// can still be mended a field at a time. What a reference names is left to the build, and so are
/// types that no schema declares.
Status CheckEdit(const LiveProject& live, const std::string& path, ByteView before, ByteView after,
                 const SourceOf& source_of);

}  // namespace databuild::serve
