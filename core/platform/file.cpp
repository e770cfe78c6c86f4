#include "core/platform/file.h"

#include <memory>
#include <utility>

#include "core/path.h"
#include "core/platform/disk_path.h"
#include "core/platform/folder.h"
#include "core/platform/leftovers.h"
#include "core/platform/native.h"

namespace databuild {

Result<size_t> File::Fill(uint64_t offset, char* buffer, size_t size) const {
  size_t filled = 0;
  while (filled < size) {
    DB_ASSIGN(const size_t count, ReadSome(offset + filled, buffer + filled, size - filled));
    if (count == 0) break;
    filled += count;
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
  DB_ASSIGN(const size_t count, ReadSome(0, bytes.data(), bytes.size()));
  bytes.pop_back();
  return count == size ? std::optional(std::move(bytes)) : std::nullopt;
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
    DB_ASSIGN(const size_t count, WriteSome(offset, bytes));
    bytes.remove_prefix(count);
    offset += count;
  }
  return {};
}

AtomicFile::AtomicFile(File file, std::string temporary, std::string path)
    : file_(std::move(file)), temporary_(std::move(temporary)), path_(std::move(path)) {}

AtomicFile::AtomicFile(AtomicFile&& other) noexcept
    : file_(std::move(other.file_)),
      temporary_(std::exchange(other.temporary_, "")),
      path_(std::move(other.path_)),
      size_(other.size_) {}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) native::RemoveFile(temporary_);
}

Result<AtomicFile> AtomicFile::Create(const std::string& path) {
  const std::string folder(FolderOf(WithSlashes(path)));
  DB_TRY(MakeFolders(folder));
  std::string temporary = TemporaryPath(folder);
  native::RemoveFile(temporary);
  DB_ASSIGN(File file, File::OpenToWrite(temporary));
  return AtomicFile(std::move(file), std::move(temporary), path);
}

Status AtomicFile::Append(ByteView bytes) {
  DB_TRY(file_.WriteAt(size_, bytes));
  size_ += bytes.size();
  return {};
}

Status AtomicFile::Commit(Durability durability) {
  native::CopyPermissions(path_, file_);
  if (durability == Durability::kSynced) {
    DB_TRY(file_.Sync());
  } else if (size_ > 65536) {
    file_.StartSync();
  }
  // Windows may set a file's times as late as its closing.
  file_ = File({}, "");
  if (!native::Rename(temporary_, path_)) return IoError("write", path_);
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

}  // namespace databuild
