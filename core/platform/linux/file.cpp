#include "core/platform/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <atomic>
#include <cerrno>
#include <system_error>

#include "core/platform/native.h"
#include "core/platform/system.h"

namespace databuild {

Handle::~Handle() {
  if (is_open()) close(get());
}

Diagnostic IoError(std::string_view verb, const std::string& path) {
  const int cause = errno;
  const char* fix = cause == ENOSPC || cause == EDQUOT    ? "free some disk space"
                    : cause == ENOENT || cause == ENOTDIR ? "check the path"
                                                          : "check the path and its permissions";
  return Error(codes::kIo,
               fmt::format("cannot {} {}: {}", verb, path, std::generic_category().message(cause)),
               fix);
}

Result<File> File::OpenToRead(const std::string& path) {
  // O_NONBLOCK, so that a pipe put where a file was cannot hang a build.
  // Recording the access would write to the disk for every file that has changed. Only a file's
  // owner may ask for that not to be done.
  static std::atomic<int> no_access_time = O_NOATIME;
  int descriptor = open(path.c_str(), no_access_time | O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0 && errno == EPERM) {
    no_access_time = 0;
    descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  }
  if (descriptor < 0) return IoError("open", path);
  return File(Handle(descriptor), path);
}

Result<File> File::OpenToWrite(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) return IoError("write", path);
  return File(Handle(descriptor), path);
}

Result<uint64_t> File::Size() const {
  struct stat status {};
  if (fstat(handle_.get(), &status) != 0) return IoError("read", path_);
  return static_cast<uint64_t>(status.st_size);
}

void File::StartSync() { sync_file_range(handle_.get(), 0, 0, SYNC_FILE_RANGE_WRITE); }

Status File::Sync() {
  // EINVAL: a file system that cannot sync this kind of file.
  if (fdatasync(handle_.get()) != 0 && errno != EINVAL) return IoError("write", path_);
  return {};
}

void TouchFile(const std::string& path, std::optional<int64_t> nanoseconds) {
  const timespec time{nanoseconds.value_or(0) / kNanosecondsPerSecond,
                      nanoseconds.value_or(0) % kNanosecondsPerSecond};
  const timespec times[2] = {time, time};
  utimensat(AT_FDCWD, path.c_str(), nanoseconds ? times : nullptr, 0);
}

Status SyncPath(const std::string& path) {
  DB_ASSIGN(File file, File::OpenToRead(path));
  return file.Sync();
}

Result<size_t> File::ReadSome(uint64_t offset, char* buffer, size_t size) const {
  const ssize_t count =
      TEMP_FAILURE_RETRY(pread(handle_.get(), buffer, size, static_cast<off_t>(offset)));
  if (count < 0) return IoError("read", path_);
  return static_cast<size_t>(count);
}

Result<size_t> File::WriteSome(uint64_t offset, ByteView bytes) {
  const ssize_t count = TEMP_FAILURE_RETRY(
      pwrite(handle_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
  if (count < 0) return IoError("write", path_);
  return static_cast<size_t>(count);
}

Result<bool> File::TryLock(Lock kind) const {
  if (flock(handle_.get(), (kind == Lock::kShared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) return true;
  if (errno == EWOULDBLOCK || errno == EINTR) return false;
  if (errno != ENOLCK && errno != ENOSYS && errno != EOPNOTSUPP) return IoError("lock", path_);
  return Error(codes::kNetworkDrive, "the drive of " + path_ + " cannot lock files",
               "mount it with locks, even local ones, or use a folder on a local disk");
}

void File::Unlock() const { flock(handle_.get(), LOCK_UN); }

Status SyncTree(const std::string& folder) {
  DB_ASSIGN(const File file, File::OpenToRead(folder));
  if (syncfs(file.handle().get()) != 0) return IoError("write", folder);
  return {};
}

bool native::Rename(const std::string& from, const std::string& to) {
  return rename(from.c_str(), to.c_str()) == 0;
}

bool native::RemoveFile(const std::string& path) { return unlink(path.c_str()) == 0; }

void native::CopyPermissions(const std::string& from, const File& to) {
  if (struct stat old{}; stat(from.c_str(), &old) == 0)
    fchmod(to.handle().get(), old.st_mode & 0777);
}

Result<File> native::NamelessFile(ByteView bytes) {
  Handle handle(memfd_create("databuild", MFD_CLOEXEC));
  if (!handle.is_open()) return IoError("make", "a file in memory");
  File file(std::move(handle), "a file in memory");
  DB_TRY(file.WriteAt(0, bytes));
  return file;
}

}  // namespace databuild
