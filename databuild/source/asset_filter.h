#pragma once
#include <string>
#include <vector>

#include "databuild/project/project.h"

namespace databuild {

enum class Wanted : uint8_t {
  kAssets,
  /// What a repository keeps besides: ignored files, and other engines' import settings.
  kUnbuilt,
};

/// Says which paths under the assets folder are not assets.
class AssetFilter {
 public:
  /// `other_folders` are absolute: a cache or a key folder named on the command line.
  AssetFilter(const Project& project, const std::vector<std::string>& other_folders,
              Wanted wanted = Wanted::kAssets);

  bool SkipsFolder(const std::string& path) const;
  bool SkipsFile(const std::string& path) const;
  /// The two above take it that no folder higher up is skipped. This asks about each of them too.
  bool SkipsFolderOrAbove(std::string_view path) const;
  /// Changes when SkipsFile might.
  uint64_t Fingerprint() const;
  /// Changes when either answer might.
  uint64_t Identity() const;

 private:
  const Project& project_;
  Wanted wanted_;
  /// Asset paths of the project's own files and folders.
  std::vector<std::string> own_;
};

}  // namespace databuild
