#include "databuild/upkeep/manifest_pin.h"

#include "core/path.h"
#include "core/platform/identity.h"
#include "core/platform/lock_file.h"
#include "core/wire.h"
#include "databuild/upkeep/state.h"

namespace databuild {
namespace {

std::string PinFolder(const std::string& cache) { return cache + "/live"; }

}  // namespace

Status ManifestPin::Hold(const std::string& cache, ByteView root) {
  // The cache may have been deleted, or exchanged for another.
  if (!file_ || FolderOf(path_) != PinFolder(cache) || !IsFile(path_)) {
    path_ = JoinPath(PinFolder(cache), RandomHex(8));
    DB_ASSIGN(file_, WaitForLock(path_, nullptr));
  }
  return file_->WriteAt(0, Encode(root));
}

Result<std::vector<Bytes>> ManifestPin::HeldIn(const std::string& cache) {
  std::vector<Bytes> roots;
  for (const FolderEntry& entry : FilesIn(PinFolder(cache), "")) {
    DB_ASSIGN(File file, File::OpenToRead(entry.name));
    DB_ASSIGN(const bool abandoned, file.TryLock());
    if (abandoned) {
      DB_TRY(RemovePath(entry.name));
      continue;
    }
    // The end of a longer, earlier root may follow.
    DB_ASSIGN(const Bytes written, ReadFile(entry.name));
    WireReader(written).Read(roots.emplace_back());
  }
  return roots;
}

}  // namespace databuild
