#include "core/platform/mapped_file.h"

#include <sys/mman.h>

#include "core/platform/file.h"

namespace databuild {

Result<MappedFile> MappedFile::Open(const std::string& path) {
  DB_ASSIGN(const File file, File::OpenToRead(path));
  DB_ASSIGN(const uint64_t size, file.Size());
  MappedFile mapped;
  if (size == 0) return mapped;
  const void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.handle().get(), 0);
  if (address == MAP_FAILED) return IoError("read", path);
  mapped.bytes_ = {static_cast<const char*>(address), size};
  return mapped;
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

}  // namespace databuild
