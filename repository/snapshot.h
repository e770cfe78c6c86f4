// A branch at one commit, as a table of a SQLite file. A seed is such a file, compressed, and a
// workspace's database starts as one.
#pragma once
#include <functional>
#include <map>
#include <optional>

#include "repository/entry.h"
#include "store/blob_store.h"
#include "store/database.h"

namespace databuild::repository {

/// Opens or makes a workspace's database.
Result<std::unique_ptr<Database>> OpenWorkspaceDatabase(const std::string& path);

Status CompressSeed(const std::string& database, const std::string& compressed);
Status ExpandSeed(const ByteSource& compressed, const std::string& database);

/// Holds the files that exist, and the archived ones.
class Snapshot {
 public:
  explicit Snapshot(Database& database) : database_(database) {}

  void Apply(const Entry& entry);
  std::optional<Entry> Find(std::string_view path);
  /// In name order.
  std::vector<Entry> InFolder(std::string_view folder);
  /// With the last commit that changed each.
  std::map<std::string, int64_t> Folders();
  /// The project files, and others that are not assets.
  std::vector<std::string> OtherFiles();
  /// The paths whose folded file name starts with `folded`, from the name index.
  std::vector<std::string> Named(std::string_view folded, size_t limit);

 private:
  Entry Read(std::string_view folder, std::string_view name, ByteView record);

  Database& database_;
  std::optional<std::pair<std::string, int64_t>> last_noted_;
};

}  // namespace databuild::repository
