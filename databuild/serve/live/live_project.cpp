#include "databuild/serve/live/live_project.h"

#include "core/platform/folder.h"
#include "core/wire.h"

namespace databuild::serve {

// The bytes of those that are small, as two saves can have one status.
Bytes LiveProject::StampNow() const {
  constexpr uint64_t kLargestRead = 256 << 10;
  WireWriter now;
  if (const auto schemas = ListTree(project().schemas_folder); schemas.ok()) now.Add(*schemas);
  for (const std::string& path : files) {
    const FileStatus status = StatusOf(path).value_or(FileStatus{});
    const Result<Bytes> bytes =
        status.size <= kLargestRead ? ReadFile(path) : Encode(status.changed, status.inode);
    now.Add(path, bytes.ok() ? Hash128(*bytes) : Hash{});
  }
  return now.bytes();
}

}  // namespace databuild::serve
