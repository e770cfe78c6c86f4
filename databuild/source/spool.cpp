#include "databuild/source/spool.h"

namespace databuild {
namespace {

constexpr size_t kLargestSpooled = 4096;
constexpr uint32_t kFull = uint32_t{3} << 30;

Hash KeyOf(const Digest& digest) { return LoadRaw<Hash>(digest.view(), 0); }

}  // namespace

void Spool::Add(const Digest& digest, ByteView bytes) {
  if (bytes.size() > kLargestSpooled) return;
  const std::lock_guard lock(mutex_);
  if (file_.is_stuck() || file_.written() >= kFull || places_.Find(KeyOf(digest)) != nullptr)
    return;
  places_[KeyOf(digest)] = {static_cast<uint32_t>(file_.Append(bytes)),
                            static_cast<uint32_t>(bytes.size())};
}

std::optional<Bytes> Spool::Find(const Digest& digest) {
  std::unique_lock lock(mutex_);
  const Place* place = places_.Find(KeyOf(digest));
  if (place == nullptr) return std::nullopt;
  lock.unlock();
  Bytes bytes = file_.Read(place->offset, place->size);
  return Sha256(bytes) == digest ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace databuild
