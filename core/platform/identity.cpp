#include "core/platform/identity.h"

#include <pwd.h>
#include <sys/random.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "core/platform/system.h"

namespace databuild {

std::string UserName() {
  if (std::string chosen = EnvironmentVariable("DATABUILD_USER"); !chosen.empty()) return chosen;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : "user" + std::to_string(geteuid());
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

}  // namespace databuild
