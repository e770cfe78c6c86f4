#include "core/platform/network_drive.h"

#include <fmt/core.h>
#include <thread>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/identity.h"
#include "core/platform/native.h"
#include "core/platform/private_file.h"
#include "core/text.h"

namespace databuild {
namespace {

constexpr int kMarkerAttempts = 3;

// The same file through another mount has other caches, and so is another machine's.
std::string PlaceOf(const std::string& folder) {
  return fmt::format("{} {}", native::DeviceOf(folder).value_or(0), folder);
}

// Not to be interrupted, as it is held briefly and a marker must not be left.
Result<File> Locked(const std::string& path, Lock kind) {
  DB_ASSIGN(File file, File::OpenToWrite(path));
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    DB_ASSIGN(const bool locked, file.TryLock(kind));
    if (locked) return file;
  }
}

// A marker's lines are a user and a host, the machine's id, its boot's, and the stand-in's.
bool IsFromEarlierBoot(ByteView found, ByteView ours) {
  const std::vector<std::string_view> theirs = Split(found, '\n');
  const std::vector<std::string_view> own = Split(ours, '\n');
  return theirs.size() == own.size() && theirs[0] == own[0] && theirs[1] == own[1] &&
         theirs[2] != own[2];
}

Status PlaceMarker(const std::string& path, const std::string& marker, const std::string& text) {
  std::string holder;
  for (int attempt = 0; attempt < kMarkerAttempts; ++attempt) {
    RefreshStatus(marker);
    DB_ASSIGN(const bool created, CreatePrivateFile(marker, text));
    if (created) return {};
    const Result<Bytes> found = ReadFile(marker);
    // It has just gone, or is another user's.
    if (!found.ok()) continue;
    if (*found == text) return {};
    holder = found->substr(0, found->find('\n'));
    if (IsFromEarlierBoot(*found, text)) DB_TRY(RemovePath(marker));
  }
  return Error(codes::kNetworkDrive,
               fmt::format("{} is on a network drive, where one machine may use it at a time, and "
                           "{} has it",
                           path, holder.empty() ? "someone else" : Printable(holder)),
               fmt::format("wait, or give each machine a folder of its own; if DataBuild is not "
                           "running there, delete {}",
                           marker));
}

}  // namespace

MachineClaim::MachineClaim(std::string marker, std::string text, std::string stand_in, File holders)
    : marker_(std::move(marker)),
      text_(std::move(text)),
      stand_in_(std::move(stand_in)),
      holders_(std::move(holders)) {}

Result<MachineClaim> MachineClaim::Take(const std::string& path) {
  const std::string given(FolderOf(path));
  const std::string folder = RealPath(given).value_or(given);
  DB_ASSIGN(const std::string memory, native::OwnLocalFolder());
  const Hash name = Hash128(JoinPath(PlaceOf(folder), FileNameOf(path)));
  std::string stand_in = JoinPath(memory, name.Hex());
  DB_ASSIGN(const File turn, Locked(stand_in + "-turn", Lock::kExclusive));
  DB_ASSIGN(File holders, Locked(stand_in + "-holders", Lock::kShared));
  // A container may have the host's name and ids, and memory of its own.
  std::string text =
      fmt::format("user {} on {}\n{}\n{}\n{} {} {}\n", native::UserId(), HostName(),
                  Hash128(native::MachineId()).Hex(), native::BootId(), name.Hex(),
                  StatusOf(stand_in + "-holders").value_or(FileStatus{}).inode, PlaceOf(memory));
  std::string marker = JoinPath(folder, FileNameOf(path)) + "-in-use";
  DB_TRY(PlaceMarker(path, marker, text));
  return MachineClaim(std::move(marker), std::move(text), std::move(stand_in), std::move(holders));
}

MachineClaim::~MachineClaim() {
  if (!holders_.handle().is_open()) return;
  const Result<File> turn = Locked(stand_in_ + "-turn", Lock::kExclusive);
  const Result<bool> is_last = turn.ok() ? holders_.TryLock() : false;
  if (is_last.ok() && *is_last) {
    if (const Result<Bytes> found = ReadFile(marker_); found.ok() && *found == text_)
      native::RemoveFile(marker_);
  }
  holders_.Unlock();
}

}  // namespace databuild
