#include "databuild/source/asset_filter.h"

#include <algorithm>

#include "core/digest.h"
#include "core/path.h"
#include "core/platform/folder.h"
#include "core/text.h"
#include "core/wire.h"

namespace databuild {
namespace {

// Editors' backups, sidecars of any engine, and the project's keys.
const std::vector<std::string> kSkippedEndings = {"~",    ".bak",  ".orig", ".swp",   ".swo",
                                                  ".tmp", ".meta", ".key",  ".blend@"};
const std::vector<std::string> kSkippedNames = {"thumbs.db", "ehthumbs.db", "desktop.ini",
                                                "icon\r"};

bool IsClutter(std::string_view name) {
  const std::string_view without_number = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return name.starts_with('.') || name.starts_with("~$") ||
         (name.starts_with('#') && name.ends_with('#')) ||
         (without_number != name && without_number.ends_with(".blend")) ||
         std::ranges::count(kSkippedNames, name) > 0 ||
         std::ranges::any_of(kSkippedEndings, [&](const auto& end) { return name.ends_with(end); });
}

}  // namespace

AssetFilter::AssetFilter(const Project& project, const std::vector<std::string>& other_folders,
                         Wanted wanted)
    : project_(project), wanted_(wanted) {
  std::vector<std::string> paths = other_folders;
  paths.insert(paths.end(), {JoinPath(project.root, kProjectFile), JoinPath(project.root, kIdFile),
                             project.schemas_folder});
  for (const std::string& path : paths) {
    const std::string real = RealPath(path).value_or(path);
    if (real != project.assets_folder && IsWithin(real, project.assets_folder)) {
      own_.push_back(real.substr(JoinPath(project.assets_folder, "_").size() - 1));
    }
  }
}

bool AssetFilter::SkipsFolder(const std::string& path) const {
  const std::string_view name = FileNameOf(path);
  return name.starts_with('.') || name == "__MACOSX" || std::ranges::count(own_, path) > 0 ||
         project_.untracked.Matches(path, true) ||
         (wanted_ == Wanted::kAssets && MatchesAny(project_.ignore, Fold(path)));
}

bool AssetFilter::SkipsFolderOrAbove(std::string_view path) const {
  for (; !path.empty(); path = FolderOf(path)) {
    if (SkipsFolder(std::string(path))) return true;
  }
  return false;
}

bool AssetFilter::SkipsFile(const std::string& path) const {
  const std::string folded = Fold(path);
  const bool unbuilt = folded.ends_with(".import") || MatchesAny(project_.ignore, folded);
  return unbuilt != (wanted_ == Wanted::kUnbuilt) || IsClutter(FileNameOf(folded)) ||
         std::ranges::count(own_, path) > 0 ||
         (folded.ends_with(".ddl") && project_.schemas_folder == project_.assets_folder) ||
         project_.untracked.Matches(path, false);
}

uint64_t AssetFilter::Identity() const {
  // A dot folder is skipped anyway, and is where a cache usually is.
  std::vector<std::string> skipped = own_;
  std::erase_if(skipped, [](const std::string& path) { return path.starts_with('.'); });
  return Hash64(Encode(Fingerprint(), skipped));
}

uint64_t AssetFilter::Fingerprint() const {
  return Hash64(Encode(kSkippedEndings, kSkippedNames, project_.ignore_patterns,
                       project_.untracked.patterns(),
                       project_.schemas_folder == project_.assets_folder));
}

}  // namespace databuild
