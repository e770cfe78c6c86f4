#include "databuild/upkeep/manifest_pin.h"

#include "core/path.h"
#include "core/wire.h"

namespace databuild {
namespace {

std::string PinFolder(const std::string& cache) { return cache + "/live"; }

}  // namespace

Status ManifestPin::Hold(const std::string& cache, ByteView root) {
  // The cache may have been deleted, or exchanged for another.
  if (!pin_ || FolderOf(pin_->path) != PinFolder(cache) || !IsFile(pin_->path)) {
    DB_ASSIGN(pin_, MakePin(PinFolder(cache)));
  }
  return pin_->file.WriteAt(0, Encode(root));
}

Result<std::vector<Bytes>> ManifestPin::HeldIn(const std::string& cache, bool tidy) {
  DB_ASSIGN(const std::vector<Bytes> pins, ReadPins(PinFolder(cache), tidy));
  std::vector<Bytes> roots;
  // The end of a longer, earlier root may follow.
  for (const Bytes& written : pins) WireReader(written).Read(roots.emplace_back());
  return roots;
}

}  // namespace databuild
