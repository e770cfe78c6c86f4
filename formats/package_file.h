// NAME.package.json. Its compiled form is the same JSON, tidied.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "core/configuration.h"
#include "core/json.h"

namespace databuild {

inline constexpr TypeId kPackageTypeNumber = 8;

/// Strings keep their positions.
struct PackageFile {
  std::vector<Json> roots;
  std::vector<Json> private_patterns;
  std::vector<Json> secrets;
  std::vector<Json> allow;
  std::string ships;
  std::string key;
  std::optional<Environment> stage;
};

/// An unknown key is an error, since a misspelt `key` or `ships` would leak the package.
Result<PackageFile> ReadPackageFile(ByteView bytes);
Bytes WritePackageFile(const PackageFile& file);

/// A key's name becomes a file's.
Status CheckKeyName(std::string_view name);

}  // namespace databuild
