#include "core/platform/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>
#include <utility>
#include <vector>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/leftovers.h"

namespace databuild {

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
  return File(descriptor, path);
}

Result<File> File::OpenToWrite(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) return IoError("write", path);
  return File(descriptor, path);
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

Result<uint64_t> File::Size() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) return IoError("read", path_);
  return static_cast<uint64_t>(status.st_size);
}

Result<size_t> File::Fill(uint64_t offset, char* buffer, size_t size) const {
  size_t filled = 0;
  while (filled < size) {
    const ssize_t count =
        pread(descriptor_, buffer + filled, size - filled, static_cast<off_t>(offset + filled));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return IoError("read", path_);
    if (count > 0) filled += static_cast<size_t>(count);
  }
  return filled;
}

Result<Bytes> File::ReadAt(uint64_t offset, size_t size) const {
  Bytes bytes(size, '\0');
  DB_ASSIGN(const size_t filled, Fill(offset, bytes.data(), size));
  bytes.resize(filled);
  return bytes;
}

Result<std::optional<Bytes>> File::ReadIfOfSize(size_t size) const {
  Bytes bytes(size + 1, '\0');
  const ssize_t count = pread(descriptor_, bytes.data(), bytes.size(), 0);
  if (count < 0 && errno != EINTR) return IoError("read", path_);
  bytes.pop_back();
  return count == static_cast<ssize_t>(size) ? std::optional(std::move(bytes)) : std::nullopt;
}

Status File::Stream(const ByteSink& sink) const {
  constexpr size_t kPiece = size_t{1} << 20;
  const std::unique_ptr<char[]> buffer(new char[kPiece]);
  for (uint64_t offset = 0;; offset += kPiece) {
    DB_ASSIGN(const size_t filled, Fill(offset, buffer.get(), kPiece));
    if (filled > 0) DB_TRY(sink({buffer.get(), filled}));
    if (filled < kPiece) return {};
  }
}

Result<Digest> File::StreamAndHash(const ByteSink& sink) const {
  Sha256Stream hasher;
  DB_TRY(Stream([&](ByteView piece) {
    hasher.Update(piece);
    return sink(piece);
  }));
  return hasher.Finish();
}

Status File::WriteAt(uint64_t offset, ByteView bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return IoError("write", path_);
    bytes.remove_prefix(static_cast<size_t>(count));
    offset += static_cast<size_t>(count);
  }
  return {};
}

void File::StartSync() { sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE); }

Status File::Sync() {
  // EINVAL: a file system that cannot sync this kind of file.
  if (fdatasync(descriptor_) != 0 && errno != EINVAL) return IoError("write", path_);
  return {};
}

Result<bool> File::TryLock() {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno == EWOULDBLOCK || errno == EINTR) return false;
  return IoError("lock", path_);
}

AtomicFile::AtomicFile(File file, std::string temporary, std::string path)
    : file_(std::move(file)), temporary_(std::move(temporary)), path_(std::move(path)) {}

AtomicFile::AtomicFile(AtomicFile&& other) noexcept
    : file_(std::move(other.file_)),
      temporary_(std::exchange(other.temporary_, "")),
      path_(std::move(other.path_)),
      size_(other.size_) {}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

Result<AtomicFile> AtomicFile::Create(const std::string& path) {
  const std::string folder(FolderOf(path));
  DB_TRY(MakeFolders(folder));
  std::string temporary = TemporaryPath(folder);
  unlink(temporary.c_str());
  DB_ASSIGN(File file, File::OpenToWrite(temporary));
  return AtomicFile(std::move(file), std::move(temporary), path);
}

Status AtomicFile::Append(ByteView bytes) {
  DB_TRY(file_.WriteAt(size_, bytes));
  size_ += bytes.size();
  return {};
}

Status AtomicFile::Commit(Durability durability) {
  if (struct stat old{}; stat(path_.c_str(), &old) == 0) {
    fchmod(file_.descriptor(), old.st_mode & 0777);
  }
  if (durability == Durability::kSynced) {
    DB_TRY(file_.Sync());
  } else if (size_ > 65536) {
    file_.StartSync();
  }
  if (rename(temporary_.c_str(), path_.c_str()) != 0) return IoError("write", path_);
  temporary_.clear();
  return {};
}

ByteSink AppendTo(Bytes& bytes) {
  return [&bytes](ByteView piece) {
    bytes += piece;
    return Status();
  };
}

Result<Digest> DigestOfFile(const std::string& path) {
  DB_ASSIGN(const File file, File::OpenToRead(path));
  return file.StreamAndHash([](ByteView) { return Status(); });
}

Result<Bytes> ReadFile(const std::string& path) {
  DB_ASSIGN(const File file, File::OpenToRead(path));
  DB_ASSIGN(const uint64_t size, file.Size());
  return file.ReadAt(0, size);
}

Status WriteFile(const std::string& path, ByteView bytes, Durability durability) {
  DB_ASSIGN(AtomicFile file, AtomicFile::Create(path));
  DB_TRY(file.Append(bytes));
  return file.Commit(durability);
}

Status WriteFileIfChanged(const std::string& path, ByteView bytes, Durability durability) {
  if (const Result<Bytes> old = ReadFile(path); old.ok() && *old == bytes) return {};
  return WriteFile(path, bytes, durability);
}

Status SyncFileSystem(const std::string& path) {
  DB_ASSIGN(const File file, File::OpenToRead(path));
  if (syncfs(file.descriptor()) != 0) return IoError("write", path);
  return {};
}

void TouchFile(const std::string& path) { utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

Status SyncPath(const std::string& path) {
  DB_ASSIGN(File file, File::OpenToRead(path));
  return file.Sync();
}

}  // namespace databuild
