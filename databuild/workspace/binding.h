#pragma once
#include <string>

#include "repository/connect.h"

namespace databuild {

/// Apart from `.databuild`, because it cannot be made again.
inline constexpr std::string_view kWorkspaceFolder = ".databuild-workspace";

/// What ties a folder to a branch of a repository. Reading it takes no lock.
struct Binding {
  /// That of `folder`, or of the nearest folder above it that is a workspace or a project.
  static Result<Binding> Find(const std::string& folder);
  static bool ExistsIn(const std::string& root);

  Status Save() const;
  std::string Folder() const { return root + "/" + std::string(kWorkspaceFolder); }

  /// The project's folder. It is not stored, so a workspace can move.
  std::string root;
  std::string branch;
  std::string id;
  repository::Access access;

  DATABUILD_FIELDS(branch, id, access)
};

}  // namespace databuild
