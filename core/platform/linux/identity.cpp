#include "core/platform/identity.h"

#include <pwd.h>
#include <sys/random.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "core/platform/native.h"

namespace databuild {

namespace {

std::string FirstLineOf(const std::string& path) {
  const Result<File> file = File::OpenToRead(path);
  const Result<Bytes> text = file.ok() ? file->ReadAt(0, 64) : file.error();
  return text.ok() ? text->substr(0, text->find('\n')) : "";
}

}  // namespace

std::string native::LoginName() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : "user" + UserId();
}

std::string HostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string RandomHex(size_t bytes) {
  Bytes random(bytes, '\0');
  for (size_t filled = 0; filled < bytes;) {
    const ssize_t count = getrandom(random.data() + filled, bytes - filled, 0);
    // No caller could go on with a token that can be guessed.
    if (count < 0 && errno != EINTR) std::abort();
    if (count > 0) filled += static_cast<size_t>(count);
  }
  return ToHex(random);
}

std::string native::UserId() { return std::to_string(geteuid()); }
std::string native::MachineId() { return FirstLineOf("/etc/machine-id"); }
std::string native::BootId() { return FirstLineOf("/proc/sys/kernel/random/boot_id"); }
uint32_t native::ProcessId() { return getpid(); }
uint64_t native::ProcessSpace() {
  return StatusOf("/proc/self/ns/pid").value_or(FileStatus{}).inode;
}
bool native::IsProcessGone(uint32_t id) {
  return kill(static_cast<pid_t>(id), 0) != 0 && errno == ESRCH;
}

}  // namespace databuild
