#include "databuild/playtest/named_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "builders/builder.h"
#include "core/newer_format.h"
#include "core/path.h"
#include "core/text.h"
#include "formats/blob_path.h"

namespace databuild::serve {
namespace {

constexpr std::string_view kRecordMark = "databuild-assets ";
constexpr int kRecordVersion = 1;
constexpr size_t kDigestDigits = 64;

using Record = std::map<std::string, std::set<Digest>>;

// Each field ends with a zero byte, as a name may hold any other.
Bytes EncodeRecord(const Record& record) {
  if (record.empty()) return "";
  Bytes bytes = fmt::format("{}{}\n", kRecordMark, kRecordVersion) + '\0';
  for (const auto& [path, digests] : record) {
    for (const Digest& digest : digests) bytes += digest.Hex() + path + '\0';
  }
  return bytes;
}

Result<Record> DecodeRecord(ByteView bytes) {
  DB_TRY(RefuseNewerText(kNamedRecord, bytes, kRecordMark, kRecordVersion));
  Record record;
  for (const std::string_view field : Split(bytes, '\0')) {
    if (const std::optional<Digest> digest = Digest::Parse(field.substr(0, kDigestDigits)))
      record[std::string(field.substr(kDigestDigits))].insert(*digest);
  }
  return record;
}

Diagnostic NotOurs(const std::string& path) {
  return Error(
      codes::kFolderInUse,
      fmt::format("the destination's '{}' is in the way, and is not as a sync left it", path),
      "move or remove it, or choose another folder");
}

// A device's storage often ignores letter case.
class NeededPlaces {
 public:
  void Add(const std::string& path) {
    const std::string& folded = *files_.insert(Fold(path)).first;
    for (std::string_view above = FolderOf(folded); !above.empty(); above = FolderOf(above))
      folders_.emplace(above);
  }
  bool AreBlockedBy(const std::string& path) const {
    const std::string folded = Fold(path);
    for (std::string_view above = folded; !above.empty(); above = FolderOf(above)) {
      if (files_.contains(above)) return true;
    }
    return folders_.contains(folded);
  }

 private:
  std::set<std::string, std::less<>> files_;
  std::set<std::string, std::less<>> folders_;
};

// Those that are needed or recorded. One that a finished sync left as it is needed now, and that
// still has its size, is not read.
Result<std::map<std::string, Digest>> DigestsThere(const FrozenSource& source,
                                                   const std::map<std::string, Digest>& wanted,
                                                   const Record& record, const Listing& there,
                                                   SyncTarget& target) {
  std::map<std::string, Digest> digests;
  std::vector<std::string> doubted;
  for (const auto& [path, size] : there) {
    if (!IsWithin(path, kNamedFolder) || size == kNotAFile) continue;
    const auto needed = wanted.find(path);
    const auto recorded = record.find(path);
    if (needed != wanted.end() && recorded != record.end() &&
        recorded->second == std::set{needed->second} && size == source.blobs.at(needed->second)) {
      digests[path] = needed->second;
    } else if (needed != wanted.end() || recorded != record.end()) {
      doubted.push_back(path);
    }
  }
  if (doubted.empty()) return digests;
  DB_ASSIGN(const std::vector<Digest> read, target.DigestsOf(doubted));
  for (size_t i = 0; i < doubted.size(); ++i) digests[doubted[i]] = read[i];
  return digests;
}

}  // namespace

Result<NamedPlan> PlanNamedFiles(const FrozenSource& source, const Listing& there,
                                 SyncTarget& target) {
  NamedPlan plan;
  if (const std::string path(kNamedRecord); there.contains(path)) {
    DB_ASSIGN(plan.record, target.Read(path));
  }
  DB_ASSIGN(const Record record, DecodeRecord(plan.record));
  std::map<std::string, Digest> wanted;
  std::set<std::string> models;
  NeededPlaces places;
  for (const FrozenAsset& asset : source.assets) {
    if (!asset.loaded_by_name || !asset.digest) continue;
    const std::string path = JoinPath(kNamedFolder, asset.file);
    wanted[path] = *asset.digest;
    places.Add(path);
    if (asset.guid.type() == kModelType) models.insert(path);
  }
  DB_ASSIGN(const auto digests, DigestsThere(source, wanted, record, there, target));

  Record during;
  for (const auto& [path, size] : there) {
    if (!IsWithin(path, kNamedFolder)) continue;
    const auto digest = digests.find(path);
    const auto recorded = record.find(path);
    // A power loss may leave a copy's name without its bytes.
    const bool ours = digest != digests.end() && recorded != record.end() &&
                      (size == 0 || recorded->second.contains(digest->second));
    const auto needed = wanted.find(path);
    if (ours) {
      during[path].insert(digest->second);
      if (needed == wanted.end())
        (places.AreBlockedBy(path) ? plan.in_the_way : plan.outdated).push_back(path);
    } else if (needed != wanted.end() && digest != digests.end() &&
               digest->second == needed->second) {
      // It serves, and stays its owner's.
      wanted.erase(needed);
    } else if (places.AreBlockedBy(path)) {
      return NotOurs(path);
    }
  }

  Record after;
  for (const auto& [path, digest] : wanted) {
    if (during[path].insert(digest).second) plan.copies.push_back({BlobPath(digest), path});
    after[path] = {digest};
  }
  std::stable_partition(plan.copies.begin(), plan.copies.end(),
                        [&](const LocalCopy& copy) { return !models.contains(copy.to); });
  plan.record_during = EncodeRecord(during);
  plan.record_after = EncodeRecord(after);
  return plan;
}

}  // namespace databuild::serve
