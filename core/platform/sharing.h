// Files that several users write. Each takes its group and its permissions from its folder,
// whatever the umask of the user who makes it, if that folder lets others write.
#pragma once
#include <string>

#include "core/platform/file.h"

namespace databuild {

/// Does nothing to what is absent, or another user's. Returns whether it changed anything.
bool ShareLikeItsFolder(const std::string& path);

/// These also share each folder that they make.
Status MakeSharedFolders(const std::string& path);
Result<File> OpenSharedToWrite(const std::string& path);

}  // namespace databuild
