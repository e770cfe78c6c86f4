#include "core/platform/mapped_file.h"

#include "core/platform/native.h"

namespace databuild {

Result<MappedFile> MappedFile::Open(const std::string& path) {
  DB_ASSIGN(const File file, File::OpenToRead(path));
  DB_ASSIGN(const uint64_t size, file.Size());
  MappedFile mapped;
  if (size == 0) return mapped;
  const void* address = native::MapToRead(file, size);
  if (address == nullptr) return IoError("read", path);
  mapped.bytes_ = {static_cast<const char*>(address), size};
  return mapped;
}

}  // namespace databuild
