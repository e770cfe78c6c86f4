#include "core/known_digests.h"

#include "core/platform/file.h"
#include "core/platform/folder.h"
#include "core/platform/system.h"
#include "core/wire.h"

namespace databuild {

KnownDigests::KnownDigests(std::string file) : file_(std::move(file)) {
  const Result<Bytes> bytes = file_.empty() ? Bytes() : ReadFile(file_);
  if (!bytes.ok() || bytes->size() < sizeof(Hash)) return;
  const ByteView records = ByteView(*bytes).substr(sizeof(Hash));
  if (bytes->starts_with(Hash128(records).view()))
    earlier_ = Decode<decltype(earlier_)>(records).value_or(decltype(earlier_)());
}

Result<Digest> KnownDigests::Of(const std::string& path) {
  const int64_t now = WallClock();
  const FileStatus status = StatusOf(path).value_or(FileStatus{});
  Known known{Hash128(Encode(status.size, status.modified, status.changed, status.inode))};
  if (const auto found = earlier_.find(path);
      found != earlier_.end() && found->second.status == known.status) {
    known.digest = found->second.digest;
  } else {
    DB_ASSIGN(known.digest, DigestOfFile(path));
  }
  if (!IsTooRecent(status, now)) asked_[path] = known;
  return known.digest;
}

Status KnownDigests::Save() const {
  const Bytes records = Encode(asked_);
  if (file_.empty() || records == Encode(earlier_)) return {};
  return WriteFileIfChanged(file_, Bytes(Hash128(records).view()) + records, Durability::kLazy);
}

}  // namespace databuild
