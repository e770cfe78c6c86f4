#pragma once
#include "databuild/graph/names.h"
#include "databuild/graph/source_matcher.h"
#include "databuild/move/move_rules.h"

namespace databuild {

/// Finds the names that lead nowhere now and led somewhere before a move, and plans their edits.
/// What cannot be edited gets a warning, since the files have moved whatever it does.
class ReferenceRepair {
 public:
  /// `plan` says which files have moved, and takes the rewrites and the warnings.
  ReferenceRepair(Graph& graph, PathChange root, MovePlan& plan);

  /// Goes through the asset's tree, and on through the includes that its repairs lead to. `traits`
  /// are those that it will have.
  Status Add(const Asset& asset, const Traits& traits);
  size_t outdated_names() const { return outdated_names_; }

 private:
  struct NamingFile {
    SourceFile source;
    std::string suffix;
    std::string role;
    /// The path that its names are relative to. It is not the file's own when that is imported.
    std::string place;
  };

  PathChange ChangeOf(const std::string& file) const;
  std::string NewPath(const std::string& path) const;
  Resolution ResolveFrom(const std::string& file, const Request& request);
  bool Leads(const Builder& builder, const std::string& file, const Request& request);
  std::optional<std::string> NewName(const Builder& builder, const std::string& file,
                                     const Request& request);
  void CheckListed(const Builder& builder, const std::string& file, const Traits& traits);
  Status Scan(const Builder& builder, const NamingFile& file);
  Status Repair(const Builder& builder, const NamingFile& file, std::vector<Request> requests);
  Status Rewrite(const Builder& builder, const NamingFile& file,
                 const std::vector<Rename>& renames);

  Graph& graph_;
  const PathChange root_;
  MovePlan& plan_;
  /// By new path.
  std::map<std::string, std::string> old_paths_;
  /// Paths and roles.
  std::set<std::pair<std::string, std::string>> seen_;
  SourceMatcher matcher_{graph_};
  GlobLosses glob_losses_{graph_, plan_.report};
  size_t outdated_names_ = 0;
};

}  // namespace databuild
