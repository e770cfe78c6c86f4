#include "databuild/source/spool.h"

#include "core/platform/folder.h"

namespace databuild {
namespace {

constexpr size_t kLargestSpooled = 4096;
constexpr size_t kWrittenAtOnce = size_t{1} << 20;
constexpr uint32_t kFull = uint32_t{3} << 30;

Hash KeyOf(const Digest& digest) { return LoadRaw<Hash>(digest.view(), 0); }

}  // namespace

Status Spool::WriteOut() {
  if (!file_) {
    const std::string path = folder_ + "/spool";
    DB_ASSIGN(file_, File::OpenToWrite(path));
    DB_TRY(RemovePath(path));
  }
  DB_TRY(file_->WriteAt(written_, unwritten_));
  written_ += static_cast<uint32_t>(unwritten_.size());
  unwritten_.clear();
  return {};
}

void Spool::Add(const Digest& digest, ByteView bytes) {
  if (bytes.size() > kLargestSpooled) return;
  const std::lock_guard lock(mutex_);
  if (closed_ || places_.Find(KeyOf(digest)) != nullptr) return;
  places_[KeyOf(digest)] = {written_ + static_cast<uint32_t>(unwritten_.size()),
                            static_cast<uint32_t>(bytes.size())};
  unwritten_ += bytes;
  if (unwritten_.size() >= kWrittenAtOnce) closed_ = !WriteOut().ok() || written_ >= kFull;
}

std::optional<Bytes> Spool::Find(const Digest& digest) {
  std::unique_lock lock(mutex_);
  const Place* place = places_.Find(KeyOf(digest));
  if (place == nullptr) return std::nullopt;
  if (place->offset >= written_) return unwritten_.substr(place->offset - written_, place->size);
  lock.unlock();
  Result<Bytes> bytes = file_->ReadAt(place->offset, place->size);
  return bytes.ok() && Sha256(*bytes) == digest ? std::optional(*std::move(bytes)) : std::nullopt;
}

}  // namespace databuild
