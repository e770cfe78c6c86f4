#include "databuild/source/source_table.h"

#include <algorithm>

#include "core/path.h"
#include "core/text.h"
#include "core/wire.h"

namespace databuild {

constexpr std::string_view kCursorProperty = "watched";

const SourceRow* FindRow(const std::vector<SourceRow>& rows, const std::string& name) {
  const auto found = std::ranges::partition_point(
      rows, [&](const SourceRow& row) { return row.file.path < name; });
  return found != rows.end() && found->file.path == name ? &*found : nullptr;
}

void NoteDifferences(const std::string& folder, const std::vector<SourceRow>& old_rows,
                     std::vector<SourceRow> rows, SourceChanges& changes) {
  for (const SourceRow& old : old_rows) {
    if (FindRow(rows, old.file.path) == nullptr)
      changes.removed.push_back(JoinPath(folder, old.file.path));
  }
  for (SourceRow& row : rows) {
    const SourceRow* old = FindRow(old_rows, row.file.path);
    if (old != nullptr && old->file == row.file) continue;
    row.file.path = JoinPath(folder, row.file.path);
    row.file.path.shrink_to_fit();
    changes.changed.push_back(std::move(row.file));
  }
}

std::unordered_map<std::string, Hash> SourceTable::Fingerprints() {
  const std::lock_guard lock(mutex_);
  std::unordered_map<std::string, Hash> fingerprints;
  for (Rows row = database_.Query("SELECT folder, fingerprint FROM source_folders"); row.Next();) {
    fingerprints.emplace(row.Blob(0), Hash::FromBytes(row.Blob(1)).value_or(Hash{}));
  }
  if (!unsaved_) return fingerprints;
  for (const auto& [folder, listing] : unsaved_->folders) {
    fingerprints.erase(folder);
    if (listing) fingerprints.emplace(folder, listing->first);
  }
  return fingerprints;
}

std::vector<SourceRow> SourceTable::Load(const std::string& folder) {
  const std::lock_guard lock(mutex_);
  if (unsaved_ && unsaved_->folders.contains(folder)) {
    const auto& listing = unsaved_->folders.at(folder);
    return listing ? listing->second : std::vector<SourceRow>();
  }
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
  if (unsaved_) {
    unsaved_->folders[folder].emplace(fingerprint, rows);
    return;
  }
  database_.Run("REPLACE INTO source_folders VALUES(?, ?)", folder, fingerprint);
  database_.Run("REPLACE INTO source_files VALUES(?, ?)", folder, record);
}

void SourceTable::Remove(const std::string& folder) {
  const std::lock_guard lock(mutex_);
  if (unsaved_) return unsaved_->folders[folder].reset();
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

Bytes SourceTable::Cursor() {
  const std::lock_guard lock(mutex_);
  if (unsaved_ && unsaved_->cursor) return *unsaved_->cursor;
  return database_.QueryBlob("SELECT value FROM properties WHERE name = ?", kCursorProperty)
      .value_or("");
}

void SourceTable::SetCursor(ByteView cursor) {
  const std::lock_guard lock(mutex_);
  if (unsaved_) {
    unsaved_->cursor = cursor;
    return;
  }
  database_.Run("REPLACE INTO properties VALUES(?, ?)", kCursorProperty, cursor);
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
