#include "core/platform/mapped_file.h"

#include "core/platform/file.h"
#include "core/platform/windows/win32.h"

namespace databuild {

Result<MappedFile> MappedFile::Open(const std::string& path) {
  DB_ASSIGN(const File file, File::OpenToRead(path));
  DB_ASSIGN(const uint64_t size, file.Size());
  MappedFile mapped;
  if (size == 0) return mapped;
  const Handle mapping = win32::Own(
      CreateFileMappingW(win32::Raw(file.handle()), nullptr, PAGE_READONLY, 0, 0, nullptr));
  const void* address =
      mapping.is_open() ? MapViewOfFile(win32::Raw(mapping), FILE_MAP_READ, 0, 0, size) : nullptr;
  if (address == nullptr) return IoError("read", path);
  mapped.bytes_ = {static_cast<const char*>(address), size};
  return mapped;
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) UnmapViewOfFile(bytes_.data());
}

}  // namespace databuild
