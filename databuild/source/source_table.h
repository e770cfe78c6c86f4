#pragma once
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "databuild/source/source_file.h"
#include "store/database.h"

namespace databuild {

struct SourceRow {
  /// Its path is only the file's name.
  SourceFile file;
  /// A hash of the file's and its sidecar's status when they were read. 0 means "read it again".
  uint64_t stamp = 0;

  DATABUILD_FIELDS(file, stamp)
};

/// `rows` are in name order. Null when none has the name.
const SourceRow* FindRow(const std::vector<SourceRow>& rows, const std::string& name);
/// Adds to `changes` what differs between two listings of a folder.
void NoteDifferences(const std::string& folder, const std::vector<SourceRow>& old_rows,
                     std::vector<SourceRow> rows, SourceChanges& changes);

/// The files of the assets folder as of the last pull. A folder's rows are one record, since they
/// are only ever needed together. Any thread may call any method, while nothing else uses the
/// database.
class SourceTable {
 public:
  explicit SourceTable(Database& database) : database_(database) {}

  /// From here on, changes stay in memory and the database is only read.
  void KeepInMemory() { unsaved_.emplace(); }

  std::unordered_map<std::string, Hash> Fingerprints();
  /// In name order.
  std::vector<SourceRow> Load(const std::string& folder);
  void Save(const std::string& folder, const Hash& fingerprint, const std::vector<SourceRow>& rows);
  void Remove(const std::string& folder);
  /// Has the next pull read a file again, whatever its status says.
  void Distrust(const std::string& path);

  /// Where a watcher stood at the last pull that asked one.
  Bytes Cursor();
  void SetCursor(ByteView cursor);

  /// The paths of the files at or below `path`, which is matched in any letter case.
  std::vector<std::string> FilesUnder(const std::string& path);

 private:
  struct Unsaved {
    /// Fingerprints and rows. None for a folder that has been removed.
    std::unordered_map<std::string, std::optional<std::pair<Hash, std::vector<SourceRow>>>> folders;
    std::optional<Bytes> cursor;
  };

  std::mutex mutex_;  // Guards all below.
  Database& database_;
  std::optional<Unsaved> unsaved_;
};

}  // namespace databuild
