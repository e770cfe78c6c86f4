#include "databuild/playtest/sync.h"

#include <fmt/core.h>

#include "core/path.h"
#include "databuild/playtest/named_files.h"
#include "formats/blob_path.h"
#include "manifests/output_folder.h"

namespace databuild::serve {
namespace {

constexpr uint64_t kLargestTransfer = uint64_t{64} << 20;
constexpr size_t kMostFilesInTransfer = 20'000;
constexpr std::string_view kSyncMarker = ".databuild-sync";

OutgoingFile FileOf(std::string_view path, ByteView bytes) {
  return {std::string(path), bytes.size(), [bytes](const ByteSink& sink) { return sink(bytes); }};
}

// Under the marker, a blob is known for ours by its name.
bool IsBlob(const std::string& path) {
  const Result<Digest> digest = DigestInPath(path);
  return digest.ok() && BlobPath(*digest) == path;
}

Status ReplaceRecord(SyncTarget& target, ByteView old, ByteView record) {
  if (old == record) return {};
  return record.empty() ? target.Remove({std::string(kNamedRecord)})
                        : target.Send({FileOf(kNamedRecord, record)});
}

}  // namespace

Result<SyncReport> Sync(const FrozenSource& source, BlobStore& store, SyncTarget& target) {
  DB_ASSIGN(auto there, target.List());
  DB_ASSIGN(const NamedPlan named, PlanNamedFiles(source, there, target));
  SyncReport report{.assets_written = named.copies.size(),
                    .assets_removed = named.in_the_way.size() + named.outdated.size()};
  std::vector<OutgoingFile> batch;
  uint64_t batch_bytes = 0;
  const auto add = [&](OutgoingFile file) {
    report.sent.push_back(file.path);
    report.bytes += file.size;
    batch_bytes += file.size;
    batch.push_back(std::move(file));
  };
  const auto send = [&]() -> Status {
    if (batch.empty()) return {};
    ++report.transfers;
    batch_bytes = 0;
    return target.Send(std::exchange(batch, {}));
  };

  if (!there.contains(std::string(kSyncMarker))) {
    for (const auto& [path, size] : there) {
      if (path != kManifestFile && path != kPackagesFile && !IsBlob(path)) continue;
      return Error(codes::kFolderInUse,
                   fmt::format("the destination has a '{}' that no sync put there", path),
                   "choose another folder");
    }
    // In a folder that was empty, the second keeps a build from taking all this for assets.
    add(FileOf(kSyncMarker, "1\n"));
    if (there.empty()) add(FileOf(kOutputMarker, ""));
    DB_TRY(send());
  }
  for (const auto& [digest, size] : source.blobs) {
    const auto found = there.extract(BlobPath(digest));
    if (found && found.mapped() == size) continue;
    add({BlobPath(digest), size,
         [&store, blob = digest](const ByteSink& sink) { return store.Stream(blob, sink); }});
    if (batch_bytes >= kLargestTransfer || batch.size() == kMostFilesInTransfer) DB_TRY(send());
  }
  DB_TRY(send());
  DB_TRY(ReplaceRecord(target, named.record, named.record_during));
  if (!named.in_the_way.empty()) DB_TRY(target.Remove(named.in_the_way));
  if (!named.copies.empty()) DB_TRY(target.Copy(named.copies));
  for (const auto& [path, bytes] :
       {std::pair<std::string, ByteView>(kPackagesFile, source.packages),
        {std::string(kManifestFile), source.manifest}}) {
    DB_ASSIGN(const Bytes old, there.contains(path) ? target.Read(path) : Bytes());
    if (old != bytes) add(FileOf(path, bytes));
  }
  DB_TRY(send());

  std::vector<std::string> outdated;
  for (const auto& [path, size] : there) {
    if (IsBlob(path)) outdated.push_back(path);
  }
  report.removed = outdated.size();
  outdated.insert(outdated.end(), named.outdated.begin(), named.outdated.end());
  if (!outdated.empty()) DB_TRY(target.Remove(outdated));
  DB_TRY(ReplaceRecord(target, named.record_during, named.record_after));
  return report;
}

}  // namespace databuild::serve
