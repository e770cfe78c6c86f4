#include "core/platform/mapped_file.h"

#include "core/platform/native.h"
#include "core/platform/windows/win32.h"

namespace databuild {

const void* native::MapToRead(const File& file, size_t size) {
  const Handle mapping = win32::Own(
      CreateFileMappingW(win32::Raw(file.handle()), nullptr, PAGE_READONLY, 0, 0, nullptr));
  return mapping.is_open() ? MapViewOfFile(win32::Raw(mapping), FILE_MAP_READ, 0, 0, size)
                           : nullptr;
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) UnmapViewOfFile(bytes_.data());
}

}  // namespace databuild
