// What each system gives the files of this folder, and no others. A function that returns false
// leaves the cause for IoError.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "core/platform/file.h"
#include "core/platform/folder.h"

namespace databuild::native {

/// Replaces a file that is at `to`.
bool Rename(const std::string& from, const std::string& to);
bool RemoveFile(const std::string& path);
void CopyPermissions(const std::string& from, const File& to);
/// Null on failure.
const void* MapToRead(const File& file, size_t size);
/// Does not follow a link.
std::optional<FileStatus> OwnStatusOf(const std::string& path);
/// Tells file systems apart. Nullopt for what cannot be read.
std::optional<uint64_t> DeviceOf(const std::string& path);
std::string CurrentFolder();

/// Nullopt while another has the lock. Some network file systems cannot lock a folder, and seem to.
Result<std::optional<Handle>> TryLockFolder(const std::string& path);
/// False where a rename would fail: across mounts, even of one file system.
bool CanMoveBetween(const std::string& one, const std::string& other);
/// Makes a folder that can be exchanged with `model`. False on a system that exchanges none.
bool MakeStandIn(const std::string& model, const std::string& path);
/// Swaps two folders in one step.
bool Exchange(const std::string& one, const std::string& other);
/// A folder that only its owner can enter. False when something is at the path already.
bool MakePrivateFolder(const std::string& path);
std::string FolderForTemporaries();
/// This user's own, on this machine, and in memory if that can be.
Result<std::string> OwnLocalFolder();

std::string LoginName();
std::string UserId();
std::string MachineId();
/// Changes when OwnLocalFolder is emptied by a restart.
std::string BootId();
uint32_t ProcessId();
/// Tells apart the containers of a machine, which each number their own processes.
uint64_t ProcessSpace();
bool IsProcessGone(uint32_t id);

/// Has Ctrl-C and a request to stop call `handler`: every time, or only the first.
void OnInterrupt(void (*handler)(), bool once);
bool Print(bool is_error, ByteView bytes);

/// This process's, as NAME=VALUE.
std::vector<std::string> OwnEnvironment();
bool IsSameVariable(std::string_view name, std::string_view other);
/// The least that a program needs, with `folder` as its home and for its temporary files.
std::vector<std::string> ScratchEnvironment(const std::string& folder);
/// The program that a name without its suffix stands for.
std::optional<std::string> ProgramAt(const std::string& path);
/// A file without a name, for a program to read from its start or to write.
Result<File> NamelessFile(ByteView bytes = {});

}  // namespace databuild::native
