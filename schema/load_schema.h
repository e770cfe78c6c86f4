#pragma once
#include <string>
#include <vector>

#include "schema/schema.h"

namespace databuild::schema {

struct SchemaFile {
  /// Relative to the schemas folder, which is how imports name it.
  std::string path;
  Bytes bytes;
};

/// Parses, resolves and checks the files. Their order does not matter. `other_types` are the asset
/// types that exist besides, such as "Texture". `folder` goes before the paths in errors and in
/// Declaration::file.
Result<Schema> CompileSchema(const std::vector<SchemaFile>& files,
                             const std::vector<std::string>& other_types,
                             const std::string& folder = "");

}  // namespace databuild::schema
