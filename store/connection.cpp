#include "store/connection.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <utility>
#include <vector>

#include "core/path.h"
#include "core/platform/disk_path.h"
#include "core/platform/folder.h"

namespace databuild {
namespace {

constexpr const char* kNetworkVfs = "databuild-network";

sqlite3_vfs* SystemVfs() {
  static sqlite3_vfs* const kSystem = sqlite3_vfs_find(nullptr);
  return kSystem;
}

// A database on a network drive is the system's own open file, with these methods instead.
struct NetworkFile : sqlite3_io_methods {
  NetworkFile(const sqlite3_io_methods* methods, MachineClaim taken)
      : sqlite3_io_methods(*methods), system(methods), claim(std::move(taken)) {}

  static NetworkFile* Of(sqlite3_file* file) {
    return static_cast<NetworkFile*>(const_cast<sqlite3_io_methods*>(file->pMethods));
  }
  sqlite3_file* StandIn() { return reinterpret_cast<sqlite3_file*>(stand_in.data()); }

  const sqlite3_io_methods* system;
  MachineClaim claim;
  std::unique_ptr<const char, void (*)(const char*)> name{
      sqlite3_create_filename(claim.stand_in().c_str(), "", "", 0, nullptr), sqlite3_free_filename};
  std::vector<char> stand_in = std::vector<char>(SystemVfs()->szOsFile);
};

template <auto kMethod, typename... T>
auto OnStandIn(sqlite3_file* file, T... arguments) {
  sqlite3_file* stand_in = NetworkFile::Of(file)->StandIn();
  return (stand_in->pMethods->*kMethod)(stand_in, arguments...);
}

int CloseNetworkFile(sqlite3_file* file) {
  const std::unique_ptr<NetworkFile> network(NetworkFile::Of(file));
  if (network->StandIn()->pMethods != nullptr) OnStandIn<&sqlite3_io_methods::xClose>(file);
  file->pMethods = network->system;
  return file->pMethods->xClose(file);
}

// SQLite opens a connection's database before it returns, and passes on nothing of ours.
thread_local MachineClaim* claim_to_hand_over = nullptr;

int OpenNetworkFile(sqlite3_vfs*, const char* path, sqlite3_file* file, int flags, int* granted) {
  const int opened = SystemVfs()->xOpen(SystemVfs(), path, file, flags, granted);
  if (opened != SQLITE_OK || (flags & SQLITE_OPEN_MAIN_DB) == 0 || claim_to_hand_over == nullptr)
    return opened;
  auto* network =
      new NetworkFile(file->pMethods, std::move(*std::exchange(claim_to_hand_over, nullptr)));
  network->xClose = CloseNetworkFile;
  network->xLock = OnStandIn<&sqlite3_io_methods::xLock>;
  network->xUnlock = OnStandIn<&sqlite3_io_methods::xUnlock>;
  network->xCheckReservedLock = OnStandIn<&sqlite3_io_methods::xCheckReservedLock>;
  network->xShmMap = OnStandIn<&sqlite3_io_methods::xShmMap>;
  network->xShmLock = OnStandIn<&sqlite3_io_methods::xShmLock>;
  network->xShmBarrier = OnStandIn<&sqlite3_io_methods::xShmBarrier>;
  network->xShmUnmap = OnStandIn<&sqlite3_io_methods::xShmUnmap>;
  // SQLite closes a file that has methods, even when this fails.
  file->pMethods = network;
  if (network->name == nullptr) return SQLITE_NOMEM;
  return SystemVfs()->xOpen(SystemVfs(), network->name.get(), network->StandIn(),
                            SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
                            nullptr);
}

bool SetUpSqlite() {
  // The statistics take a global lock on every allocation.
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  static sqlite3_vfs network = *SystemVfs();
  network.zName = kNetworkVfs;
  network.xOpen = OpenNetworkFile;
  return sqlite3_vfs_register(&network, 0) == SQLITE_OK;
}

}  // namespace

Result<std::optional<MachineClaim>> ClaimDatabase(const std::string& path) {
  if (!IsOnNetworkDrive(std::string(FolderOf(path)))) return std::optional<MachineClaim>();
  DB_ASSIGN(MachineClaim claim, MachineClaim::Take(path));
  for (const char* suffix : {"", "-wal", "-journal"}) RefreshStatus(path + suffix);
  return std::optional(std::move(claim));
}

Result<sqlite3*> OpenConnection(const std::string& path, int flags) {
  [[maybe_unused]] static const bool kSetUp = SetUpSqlite();
  // SQLite follows a link, and keeps its other files beside the target.
  DB_ASSIGN(std::optional<MachineClaim> claim,
            ClaimDatabase(RealPath(path).value_or(AbsolutePath(path))));
  claim_to_hand_over = claim ? &*claim : nullptr;
  sqlite3* connection = nullptr;
  const int code = sqlite3_open_v2(PathForLibrary(path).c_str(), &connection, flags,
                                   claim ? kNetworkVfs : nullptr);
  claim_to_hand_over = nullptr;
  if (code == SQLITE_OK) return connection;
  const Diagnostic error = SqliteError(path, connection);
  sqlite3_close(connection);
  return error;
}

Diagnostic SqliteError(const std::string& path, sqlite3* connection) {
  return Error(codes::kDatabase, fmt::format("cannot use {}: {}", path, sqlite3_errmsg(connection)),
               "check the disk's free space and the folder's permissions");
}

}  // namespace databuild
