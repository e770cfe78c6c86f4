// One `NAME.<type>.json` or `NAME.<type>.msgpack`.
#pragma once
#include <string_view>
#include <vector>

#include "builders/builder.h"
#include "schema/schema.h"

namespace databuild {

struct InstanceFile {
  /// An object, without `$base`, `$stage` and `$schema`. Its members' values may be packed.
  Json fields;
  /// A string, or null.
  Json base;
  std::optional<Environment> stage;
};

Result<InstanceFile> ReadInstanceFile(ByteView bytes, std::string_view suffix);

/// `$base` first, and then what each path in the file needs. `derived` builders read dependencies.
Result<ScanOutput> ScanInstance(const schema::Schema& schema, const schema::AssetType& type,
                                const ScanInput& input, bool derived);

Result<Bytes> RewriteInstance(const schema::Schema& schema, const schema::AssetType& type,
                              const ScanInput& input, const std::vector<Rename>& renames);

}  // namespace databuild
