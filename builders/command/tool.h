#pragma once
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/known_digests.h"
#include "core/platform/folder.h"

namespace databuild {

/// What a folder in `tool_files` stands for, as paths from it.
Result<std::vector<std::string>> ToolFilesIn(const std::string& folder);

/// The files that a wrapped tool is made of, as they were when hashed.
class Tool {
 public:
  explicit Tool(const std::string& project_root);

  /// Adds the program, and each argument that names a file of the project, and makes them absolute.
  Status Locate(std::vector<std::string>& command, KnownDigests& digests);
  /// A file, or all below a folder.
  Status Add(const std::string& written, KnownDigests& digests);

  bool HasChanged() const;
  /// Whether a run may read a file, by its real path: it is one of the tool's, or the machine's
  /// installed software.
  bool MayRead(const std::string& path) const;
  /// From the project's folder, if it is below that.
  std::string Shown(const std::string& path) const;
  const std::map<std::string, std::string>& versions() const { return versions_; }

 private:
  Status AddFile(const std::string& written, const std::string& path, KnownDigests& digests);
  void AddWorkFolder(const std::string& folder);
  void AddInstallation(const std::string& folder);

  std::string root_;
  std::map<std::string, FileStatus> statuses_;
  std::map<std::string, std::string> versions_;
  /// These are real paths.
  std::set<std::string> files_;
  std::vector<std::string> installations_;
  /// The project's and the scripts'. What people edit is no installation, wherever it lies.
  std::vector<std::string> work_folders_;
};

}  // namespace databuild
