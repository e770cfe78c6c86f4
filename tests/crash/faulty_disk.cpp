// A library for LD_PRELOAD that numbers each call that changes a folder's tree, and spoils one.
//
//   FAULT_ROOT    the folder
//   FAULT_RECORD  gets `calls`, a line for each, and what each sync made durable, named by inode
//   FAULT_AT      the call's number, from 1
//   FAULT_KIND    `eio` fails that call, `full` all that need space from then on, and `power` dies
//   FAULT_DEAF    if set, syncs make nothing durable
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <string>

namespace {

namespace fs = std::filesystem;

#define REAL(name) reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name))

std::string Setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string PathOf(int descriptor) {
  std::error_code ignored;
  const std::string link =
      descriptor == AT_FDCWD ? "/proc/self/cwd" : "/proc/self/fd/" + std::to_string(descriptor);
  return fs::read_symlink(link, ignored);
}

std::string PathOf(int folder, const char* name) {
  return name[0] == '/' ? name : PathOf(folder) + "/" + name;
}

// Zero when absent.
ino_t InodeOf(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

bool IsWatched(const std::string& path) {
  const std::string root = Setting("FAULT_ROOT");
  return !root.empty() && (path + "/").starts_with(root + "/");
}

std::string RecordPath(const std::string& name) { return Setting("FAULT_RECORD") + "/" + name; }

// A file's bytes, or a folder's entries. Syncing a file does not save its name.
void RecordDurable(const std::string& path) {
  if (!Setting("FAULT_DEAF").empty() || InodeOf(path) == 0) return;
  std::ofstream out(RecordPath(std::to_string(InodeOf(path))));
  if (!fs::is_directory(path)) {
    out << std::ifstream(path).rdbuf();
    return;
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    out << InodeOf(entry.path()) << (entry.is_directory() ? " folder " : " file ")
        << entry.path().filename().string() << '\n';
  }
}

// The descriptor is never closed, so that no later file takes this inode's number.
void ReserveInode(const std::string& path) { open(path.c_str(), O_PATH | O_CLOEXEC); }

enum class Space { kNeeded, kNotNeeded };

std::mutex one_at_a_time;
long calls = 0;
bool loaded = false;

[[gnu::constructor]] void NoteLoaded() { loaded = true; }

bool IsFull() { return Setting("FAULT_KIND") == "full" && calls >= std::stol(Setting("FAULT_AT")); }

// Numbers a call, and returns the error that it must give, or zero.
int Admit(const char* verb, const std::string& path, Space space) {
  std::ofstream(RecordPath("calls"), std::ios::app)
      << verb << " ." << path.substr(Setting("FAULT_ROOT").size()) << '\n';
  const bool chosen = std::to_string(++calls) == Setting("FAULT_AT");
  if (chosen && Setting("FAULT_KIND") == "power") raise(SIGKILL);
  if (chosen && Setting("FAULT_KIND") == "eio") return EIO;
  return space == Space::kNeeded && IsFull() ? ENOSPC : 0;
}

int Fail(int error) {
  errno = error;
  return -1;
}

template <typename Call>
int Change(const char* verb, const std::string& path, Space space, const Call& call) {
  if (!IsWatched(path)) return call();
  const std::lock_guard lock(one_at_a_time);
  const int error = Admit(verb, path, space);
  return error != 0 ? Fail(error) : call();
}

template <typename Call>
ssize_t Write(int descriptor, size_t size, const Call& call) {
  const std::string path = PathOf(descriptor);
  if (!IsWatched(path)) return call(size);
  const std::lock_guard lock(one_at_a_time);
  const bool had_room = !IsFull();
  const int error = Admit("write", path, Space::kNeeded);
  // The write that fills a disk is short, and only the next one fails.
  if (error == ENOSPC && had_room && size > 1) return call(size / 2);
  return error != 0 ? Fail(error) : call(size);
}

int Sync(int descriptor) {
  const std::string path = PathOf(descriptor);
  return Change("sync", path, Space::kNeeded, [&] {
    if (IsWatched(path)) RecordDurable(path);
    return 0;
  });
}

template <typename Call>
int Remove(const std::string& path, const Call& call) {
  if (!IsWatched(path) || InodeOf(path) == 0) return call();
  ReserveInode(path);
  return Change("remove", path, Space::kNotNeeded, call);
}

template <typename Call>
int Rename(const std::string& from, const std::string& to, const Call& call) {
  if (!IsWatched(to) || InodeOf(from) == 0) return call();
  ReserveInode(to);
  return Change("rename", to, Space::kNeeded, call);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

ssize_t write(int file, const void* bytes, size_t size) {
  return Write(file, size, [&](size_t part) { return REAL(write)(file, bytes, part); });
}

ssize_t pwrite64(int file, const void* bytes, size_t size, off64_t at) {
  return Write(file, size, [&](size_t part) { return REAL(pwrite64)(file, bytes, part, at); });
}

ssize_t pwrite(int file, const void* bytes, size_t size, off_t at) {
  return pwrite64(file, bytes, size, at);
}

int ftruncate64(int file, off64_t size) noexcept {
  return Change("truncate", PathOf(file), Space::kNotNeeded,
                [&] { return REAL(ftruncate64)(file, size); });
}

int ftruncate(int file, off_t size) noexcept { return ftruncate64(file, size); }

int fsync(int file) { return Sync(file); }

int fdatasync(int file) { return Sync(file); }

int syncfs(int file) noexcept {
  return Change("syncfs", PathOf(file), Space::kNeeded, [] {
    const std::string root = Setting("FAULT_ROOT");
    RecordDurable(root);
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root))
      RecordDurable(entry.path());
    return 0;
  });
}

int rename(const char* from, const char* to) noexcept {
  return Rename(PathOf(AT_FDCWD, from), PathOf(AT_FDCWD, to),
                [&] { return REAL(rename)(from, to); });
}

int renameat2(int from_in, const char* from, int to_in, const char* to, unsigned flags) noexcept {
  return Rename(PathOf(from_in, from), PathOf(to_in, to),
                [&] { return REAL(renameat2)(from_in, from, to_in, to, flags); });
}

int linkat(int from_in, const char* from, int to_in, const char* to, int flags) noexcept {
  return Change("link", PathOf(to_in, to), Space::kNeeded,
                [&] { return REAL(linkat)(from_in, from, to_in, to, flags); });
}

int mkdir(const char* path, mode_t mode) noexcept {
  // A sanitizer makes its reports' folder before any other code can run.
  if (!loaded) return static_cast<int>(syscall(SYS_mkdirat, AT_FDCWD, path, mode));
  return Change("mkdir", PathOf(AT_FDCWD, path), Space::kNeeded,
                [&] { return REAL(mkdir)(path, mode); });
}

int unlink(const char* path) noexcept {
  return Remove(PathOf(AT_FDCWD, path), [&] { return REAL(unlink)(path); });
}

int unlinkat(int folder, const char* path, int flags) noexcept {
  return Remove(PathOf(folder, path), [&] { return REAL(unlinkat)(folder, path, flags); });
}

int rmdir(const char* path) noexcept {
  return Remove(PathOf(AT_FDCWD, path), [&] { return REAL(rmdir)(path); });
}

int remove(const char* path) noexcept {
  return Remove(PathOf(AT_FDCWD, path), [&] { return REAL(remove)(path); });
}

}  // extern "C"
#pragma GCC visibility pop
