#pragma once
#include <memory>
#include <string>
#include <vector>

#include "core/platform/folder.h"
#include "core/wire.h"
#include "databuild/project/state_paths.h"
#include "store/database.h"

namespace databuild {

/// Opens the database of one branch, under the project's state folder, whose lock the caller holds.
/// A new branch starts as a copy of the one last changed. One that was built against another store
/// starts again, as the blobs that it names may be gone.
Result<std::unique_ptr<Database>> OpenBranchDatabase(const StatePaths& state,
                                                     const std::string& branch,
                                                     ByteView store_identity,
                                                     std::vector<Diagnostic>* warnings = nullptr);

std::string BranchDatabasePath(const StatePaths& state, const std::string& branch);
/// As it is, whatever store it was built against.
Result<std::unique_ptr<Database>> OpenBranchFile(const std::string& path,
                                                 Opening opening = Opening::kToWrite);
/// Oldest first, with absolute names.
std::vector<FolderEntry> BranchFilesIn(const StatePaths& state);
bool IsOfStore(Database& database, ByteView store_identity);
/// For a store that has changed its identity, and still has every result that the branch names.
Status VouchForStore(const std::string& path, ByteView old_identity, ByteView identity);

Bytes GetProperty(Database& database, std::string_view name);
/// Writes nothing when the value is the same.
void SetProperty(Database& database, std::string_view name, ByteView value);

/// A stored record. When it is damaged the database's next commit fails, and this is a default one.
template <typename T>
T DecodeRecord(Database& database, ByteView bytes) {
  T record{};
  if (WireReader(bytes).Read(record).done()) return record;
  database.ReportDamage();
  return T{};
}

}  // namespace databuild
