// What a repository holds about one file.
#pragma once
#include <string>

#include "core/digest.h"
#include "core/guid.h"
#include "core/result.h"

namespace databuild::repository {

inline constexpr std::string_view kMainBranch = "main";
inline constexpr size_t kLargestSidecar = size_t{1} << 20;

struct FileId {
  Digest digest;
  uint64_t size = 0;

  static FileId Of(ByteView bytes) { return {Sha256(bytes), bytes.size()}; }

  auto operator<=>(const FileId&) const = default;
  DATABUILD_FIELDS(digest, size)
};

struct Content {
  FileId file;
  /// The payload: the text of the asset's sidecar, or empty.
  std::string sidecar;
  /// Only ever set for a project file.
  bool executable = false;

  bool operator==(const Content&) const = default;
  DATABUILD_FIELDS(file, sidecar, executable)
};

/// One version of a file.
struct Entry {
  /// From the project's folder.
  std::string path;
  /// What databuild.ids would call it. Empty, with a null GUID, for a file that is not an asset.
  std::string name;
  /// With its specialization. A client gives the type and specialization, and the server the id.
  Guid guid;
  int64_t commit = 0;
  bool deleted = false;
  /// Deleted, with its content kept for good.
  bool archived = false;
  /// Every workspace has it on its disk: the project file, a schema or a tool.
  bool project_file = false;
  Content content;

  DATABUILD_FIELDS(path, name, guid, commit, deleted, archived, project_file, content)
};

struct Change {
  Entry entry;
  /// The commit of the version that it replaces. 0 for a new file.
  int64_t base = 0;

  DATABUILD_FIELDS(entry, base)
};

/// Both ends check this, so that neither can make the other write outside its folder.
Status CheckPath(std::string_view path);
/// For a branch or a shelf.
Status CheckName(std::string_view what, std::string_view name);
Status CheckUserName(std::string_view name);
Status CheckEmail(std::string_view address);

}  // namespace databuild::repository
