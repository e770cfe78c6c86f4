#include "core/platform/private_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "core/platform/file.h"

namespace databuild {

Result<bool> CreatePrivateFile(const std::string& path, ByteView bytes) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0 && errno == EEXIST) return false;
  if (descriptor < 0) return IoError("write", path);
  // A short write sets no errno.
  errno = ENOSPC;
  Status status;
  if (write(descriptor, bytes.data(), bytes.size()) != static_cast<ssize_t>(bytes.size()) ||
      fsync(descriptor) != 0) {
    status = IoError("write", path);
    unlink(path.c_str());
  }
  close(descriptor);
  DB_TRY(status);
  return true;
}

}  // namespace databuild
