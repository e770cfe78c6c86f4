#include "runtime/client/archive.h"

#include "core/path.h"
#include "core/platform/file.h"
#include "core/platform/folder.h"
#include "core/platform/leftovers.h"
#include "formats/blob_path.h"

namespace databuild::client {

bool Archive::Has(const Digest& digest, uint64_t size) const {
  if (folder_.empty()) return false;
  const std::optional<FileStatus> status = StatusOf(JoinPath(folder_, BlobPath(digest)));
  return status && status->size == size;
}

Result<Bytes> Archive::Read(const Digest& digest) const {
  constexpr char kFix[] = "run `databuild sync` again";
  const std::string path = JoinPath(folder_, BlobPath(digest));
  if (folder_.empty()) return Error(codes::kMissingBlob, "there is no archive", "");
  Result<Bytes> bytes = ReadFile(path);
  if (!bytes.ok() && !IsFile(path))
    return Error(codes::kMissingBlob, "this blob is missing", kFix).In(path);
  if (bytes.ok() && Sha256(*bytes) != digest)
    return Error(codes::kDamagedFile, "this blob is damaged", kFix).In(path);
  return bytes;
}

void Archive::Keep(const Digest& digest, ByteView bytes) {
  if (folder_.empty()) return;
  const std::string path = JoinPath(folder_, BlobPath(digest));
  std::call_once(swept_[digest.bytes[0]], RemoveHalfWritten, std::string(FolderOf(path)));
  static_cast<void>(WriteFile(path, bytes, Durability::kLazy));
}

}  // namespace databuild::client
