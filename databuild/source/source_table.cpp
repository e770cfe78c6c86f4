#include "databuild/source/source_table.h"

#include <algorithm>

#include "core/path.h"
#include "core/text.h"
#include "core/wire.h"

namespace databuild {

std::unordered_map<std::string, Hash> SourceTable::Fingerprints() {
  const std::lock_guard lock(mutex_);
  std::unordered_map<std::string, Hash> fingerprints;
  for (Rows row = database_.Query("SELECT folder, fingerprint FROM source_folders"); row.Next();) {
    fingerprints.emplace(row.Blob(0), Hash::FromBytes(row.Blob(1)).value_or(Hash{}));
  }
  return fingerprints;
}

std::vector<SourceRow> SourceTable::Load(const std::string& folder) {
  const std::lock_guard lock(mutex_);
  Rows row = database_.Query("SELECT files FROM source_files WHERE folder = ?", folder);
  if (!row.Next()) return {};
  auto rows = Decode<std::vector<SourceRow>>(row.Blob(0));
  if (!rows) database_.ReportDamage();
  return std::move(rows).value_or(std::vector<SourceRow>());
}

void SourceTable::Save(const std::string& folder, const Hash& fingerprint,
                       const std::vector<SourceRow>& rows) {
  const Bytes record = Encode(rows);
  const std::lock_guard lock(mutex_);
  database_.Run("REPLACE INTO source_folders VALUES(?, ?)", folder, fingerprint);
  database_.Run("REPLACE INTO source_files VALUES(?, ?)", folder, record);
}

void SourceTable::Remove(const std::string& folder) {
  const std::lock_guard lock(mutex_);
  database_.Run("DELETE FROM source_folders WHERE folder = ?", folder);
  database_.Run("DELETE FROM source_files WHERE folder = ?", folder);
}

void SourceTable::Distrust(const std::string& path) {
  const std::string folder(FolderOf(path));
  std::vector<SourceRow> rows = Load(folder);
  for (SourceRow& row : rows) {
    if (row.file.path == FileNameOf(path)) row.stamp = 0;
  }
  Save(folder, Hash{}, rows);
}

std::vector<std::string> SourceTable::FilesUnder(const std::string& path) {
  const std::string wanted = Fold(path);
  std::vector<std::string> files;
  for (const auto& [folder, fingerprint] : Fingerprints()) {
    const std::string folded = Fold(folder);
    const bool whole = IsWithin(folded, wanted);
    if (!whole && folded != FolderOf(wanted)) continue;
    for (const SourceRow& row : Load(folder)) {
      if (whole || Fold(row.file.path) == FileNameOf(wanted)) {
        files.push_back(JoinPath(folder, row.file.path));
      }
    }
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace databuild
