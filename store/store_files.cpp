#include "store/store_files.h"

#include <algorithm>

#include "core/path.h"
#include "core/platform/file_start.h"
#include "core/platform/identity.h"
#include "core/platform/lock_file.h"
#include "store/store_log.h"

namespace databuild {
namespace {

constexpr size_t kPinNameBytes = 8;

template <typename Named>
void AddFiles(const std::string& folder, const Named& is_ours, std::vector<FolderEntry>& files) {
  for (const FolderEntry& entry : EntriesOf(folder)) {
    if (entry.status.kind == FileKind::kFile && is_ours(entry.name))
      files.push_back({JoinPath(folder, entry.name), entry.status});
  }
}

}  // namespace

std::vector<FolderEntry> EntriesOf(const std::string& folder) {
  Result<std::vector<FolderEntry>> entries = ListFolder(folder);
  return entries.ok() ? *std::move(entries) : std::vector<FolderEntry>();
}

bool IsDatabaseFile(const std::string& path) { return FileStartsWith(path, "SQLite format 3"); }

bool HoldsStore(const std::string& folder) {
  return IsDatabaseFile(JoinPath(folder, kStoreDatabase)) ||
         FileStartsWith(StoreLogPath(folder), kStoreLogMark);
}

std::vector<FolderEntry> StoreFilesIn(const std::string& folder) {
  std::vector<FolderEntry> files;
  const std::string database(kStoreDatabase);
  AddFiles(
      folder,
      [&](const std::string& name) {
        return name == database || name == database + "-wal" || name == database + "-shm" ||
               JoinPath(folder, name) == StoreLogPath(folder);
      },
      files);
  if (files.empty()) return files;
  AddFiles(
      folder + "/packs",
      [](const std::string& name) {
        const size_t digits = name.find_first_not_of("0123456789");
        return digits >= 6 && digits != std::string::npos && name.substr(digits) == ".pack";
      },
      files);
  for (const FolderEntry& bucket : EntriesOf(folder + "/blobs")) {
    AddFiles(
        folder + "/blobs/" + bucket.name,
        [&](const std::string& name) {
          return Digest::Parse(name) && name.substr(0, 2) == bucket.name;
        },
        files);
  }
  return files;
}

Result<Pin> MakePin(const std::string& folder) {
  const std::string path = JoinPath(folder, RandomHex(kPinNameBytes));
  DB_ASSIGN(File file, WaitForLock(path, nullptr));
  return Pin{path, std::move(file)};
}

Result<std::vector<Bytes>> ReadPins(const std::string& folder, bool tidy) {
  std::vector<FolderEntry> pins;
  AddFiles(
      folder,
      [](const std::string& name) { return FromHex(name).value_or("").size() == kPinNameBytes; },
      pins);
  std::vector<Bytes> held;
  for (const FolderEntry& pin : pins) {
    DB_ASSIGN(const File file, File::OpenToRead(pin.name));
    DB_ASSIGN(const bool in_use, IsLockedByAnother(file));
    if (in_use) {
      DB_ASSIGN(held.emplace_back(), ReadFile(pin.name));
    } else if (tidy) {
      DB_TRY(RemovePath(pin.name));
    }
  }
  return held;
}

}  // namespace databuild
