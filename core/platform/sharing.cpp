#include "core/platform/sharing.h"

#include "core/path.h"
#include "core/platform/disk_path.h"
#include "core/platform/folder.h"

namespace databuild {

Status MakeSharedFolders(const std::string& path) {
  if (IsTopFolder(path) || IsFolder(path)) return {};
  DB_TRY(MakeSharedFolders(std::string(FolderOf(path))));
  DB_TRY(MakeFolders(path));
  ShareLikeItsFolder(path);
  return {};
}

Result<File> OpenSharedToWrite(const std::string& path) {
  DB_TRY(MakeSharedFolders(std::string(FolderOf(path))));
  DB_ASSIGN(File file, File::OpenToWrite(path));
  ShareLikeItsFolder(path);
  return file;
}

}  // namespace databuild
