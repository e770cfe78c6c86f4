#include "core/platform/mapped_file.h"

#include <sys/mman.h>

#include "core/platform/native.h"

namespace databuild {

const void* native::MapToRead(const File& file, size_t size) {
  const void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.handle().get(), 0);
  return address != MAP_FAILED ? address : nullptr;
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

}  // namespace databuild
