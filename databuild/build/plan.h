#pragma once
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "databuild/build/workspace.h"

namespace databuild {

/// The part of one type that a configuration takes.
struct Slice {
  int64_t compiler = 0;
  std::vector<int64_t> groups;

  auto operator<=>(const Slice&) const = default;
};

/// Which compilers must build which groups. Configurations with equal compiler IDs share the work.
struct Plan {
  std::vector<Configuration> configurations;
  /// For each configuration, by type.
  std::vector<std::map<TypeId, Slice>> slices;
  /// By compiler.
  std::map<int64_t, std::set<int64_t>> groups;

  bool Takes(int64_t compiler, int64_t group) const {
    return groups.contains(compiler) && groups.at(compiler).contains(group);
  }
};

Plan MakePlan(Workspace& workspace, const std::vector<Configuration>& configurations);

/// The file that a configuration takes for an id, or null.
const Asset* ChosenFile(Workspace& workspace, uint32_t id, const Configuration& configuration);

/// What `--compile` named.
class Selection {
 public:
  /// Each word is "all", a type, or the path of a file or folder. What the chosen assets refer to
  /// is not chosen, but their parts are.
  static Result<Selection> Parse(Workspace& workspace, const std::vector<std::string>& words);

  /// The assets at these paths, those that name them, and all that depend on those.
  static Selection AffectedBy(Workspace& workspace, const std::vector<std::string>& paths);

  bool Contains(const Asset& asset) const;
  /// Whether it is only these ids.
  bool IsListed() const { return !all_ && types_.empty(); }
  const std::unordered_set<uint32_t>& ids() const { return ids_; }
  /// With its specializations and parts.
  void AddAsset(const Asset& asset);

 private:
  Status AddPath(Workspace& workspace, const std::string& word);

  bool all_ = false;
  std::set<TypeId> types_;
  std::unordered_set<uint32_t> ids_;
};

/// A PATH from the command line as an asset path. It is relative to the assets folder, or failing
/// that a path on the disk that leads into it, as a shell completes.
std::string ToAssetPath(const Project& project, const std::string& word);
/// The error for a path that names no asset, with the nearest name in its folder.
Diagnostic NoSuchAsset(Workspace& workspace, const std::string& path);
/// The file of the same type and folder as `path` whose name is most like its own, or "".
std::string NearestFile(Workspace& workspace, const std::string& path,
                        size_t* names_compared = nullptr);

}  // namespace databuild
