#include "databuild/workspace/id_merge.h"

#include "databuild/workspace/journal.h"

namespace databuild {
namespace {

Result<IdFile> ReadVersion(Workspace& copy, const std::optional<Content>& content) {
  if (!content) return IdFile();
  const Result<Bytes> disk = ReadFile(copy.OnDisk(kIdFile));
  if (disk.ok() && repository::FileId::Of(*disk) == content->file) return IdFile::Parse(*disk);
  DB_ASSIGN(const Bytes bytes, copy.Read(content->file));
  return IdFile::Parse(bytes);
}

}  // namespace

Result<std::optional<Content>> MergeIdFiles(Workspace& copy, const std::optional<Content>& base,
                                            const std::optional<Content>& winner,
                                            const std::optional<Content>& other) {
  DB_ASSIGN(const IdFile base_ids, ReadVersion(copy, base));
  DB_ASSIGN(const IdFile winner_ids, ReadVersion(copy, winner));
  DB_ASSIGN(const IdFile other_ids, ReadVersion(copy, other));
  const IdFile merged = IdFile::Merge(base_ids, winner_ids, other_ids);
  if (merged.Fingerprint() == winner_ids.Fingerprint()) return winner;
  DB_ASSIGN(const repository::FileId file, KeepBytes(copy, merged.Text()));
  return std::optional(Content{file});
}

}  // namespace databuild
