#include "core/settings_file.h"

#include <algorithm>

#include "core/platform/file.h"

namespace databuild {

Result<Bytes> ReadSettingsFile(const std::string& path) {
  constexpr uint64_t kPastEveryLimit = (uint64_t{16} << 20) + 1;
  DB_ASSIGN(const File file, File::OpenToRead(path));
  DB_ASSIGN(const uint64_t size, file.Size());
  return file.ReadAt(0, std::min(size, kPastEveryLimit));
}

}  // namespace databuild
