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
/// Declaration::file. Those `giving_way` exist unless the files declare the same name.
Result<Schema> CompileSchema(const std::vector<SchemaFile>& files,
                             const std::vector<std::string>& other_types,
                             const std::string& folder = "",
                             const std::vector<std::string>& giving_way = {});

}  // namespace databuild::schema
