#pragma once
#include <functional>
#include <optional>
#include <string>

#include "core/bytes.h"
#include "core/digest.h"
#include "core/platform/handle.h"
#include "core/result.h"

namespace databuild {

/// An "io" error for the system call that has just failed, such as `IoError("read", path)`.
Diagnostic IoError(std::string_view verb, const std::string& path);

using ByteSink = std::function<Status(ByteView)>;
/// `bytes` must outlive the sink.
ByteSink AppendTo(Bytes& bytes);

enum class Lock : uint8_t { kShared, kExclusive };

/// An open file, closed with this object. Threads may share one to read.
class File {
 public:
  static Result<File> OpenToRead(const std::string& path);
  /// Creates the file if it is absent, and keeps what it holds.
  static Result<File> OpenToWrite(const std::string& path);

  File(Handle handle, std::string path) : handle_(std::move(handle)), path_(std::move(path)) {}

  Result<uint64_t> Size() const;
  /// Fewer than `size` bytes only at the end of the file.
  Result<Bytes> ReadAt(uint64_t offset, size_t size) const;
  /// The whole file in one system call, when it has the size that the caller expects.
  Result<std::optional<Bytes>> ReadIfOfSize(size_t size) const;
  /// The whole file, in pieces of 1 MiB at most. Only the last is shorter.
  Status Stream(const ByteSink& sink) const;
  /// Streams, and gives the digest of what `sink` was given.
  Result<Digest> StreamAndHash(const ByteSink& sink) const;
  Status WriteAt(uint64_t offset, ByteView bytes);
  /// Starts writing to the disk, so that a later Sync has little to wait for.
  void StartSync();
  Status Sync();
  /// Held until the file closes, in place of any that it had. False while another process has one
  /// in the way. The error is codes::kNetworkDrive on a drive without locks.
  Result<bool> TryLock(Lock kind = Lock::kExclusive) const;
  void Unlock() const;

  const Handle& handle() const { return handle_; }

 private:
  /// 0 at the end of the file.
  Result<size_t> ReadSome(uint64_t offset, char* buffer, size_t size) const;
  Result<size_t> WriteSome(uint64_t offset, ByteView bytes);
  Result<size_t> Fill(uint64_t offset, char* buffer, size_t size) const;

  Handle handle_;
  std::string path_;
};

enum class Durability : uint8_t { kLazy, kSynced };

/// A file that appears whole, by rename, or not at all.
class AtomicFile {
 public:
  /// Makes the folders above `path` as needed.
  static Result<AtomicFile> Create(const std::string& path);

  AtomicFile(AtomicFile&& other) noexcept;
  ~AtomicFile();

  Status Append(ByteView bytes);
  /// Replaces what was at the path, keeping its permissions.
  Status Commit(Durability durability);

 private:
  AtomicFile(File file, std::string temporary, std::string path);

  File file_;
  std::string temporary_;
  std::string path_;
  uint64_t size_ = 0;
};

Result<Digest> DigestOfFile(const std::string& path);
Result<Bytes> ReadFile(const std::string& path);
Status WriteFile(const std::string& path, ByteView bytes,
                 Durability durability = Durability::kSynced);
/// Leaves the file and its times alone when it already holds `bytes`.
Status WriteFileIfChanged(const std::string& path, ByteView bytes,
                          Durability durability = Durability::kSynced);
/// Makes a file's bytes, or a folder's entries, durable.
Status SyncPath(const std::string& path);
/// Makes all that was written below `folder` durable.
Status SyncTree(const std::string& folder);
/// Sets the time of modification, by default to now, if it can.
void TouchFile(const std::string& path, std::optional<int64_t> nanoseconds = std::nullopt);

}  // namespace databuild
