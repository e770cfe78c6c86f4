#pragma once
#include "core/platform/file.h"

namespace databuild {

/// False for a file that is absent or cannot be read.
inline bool FileStartsWith(const std::string& path, ByteView start) {
  const Result<File> file = File::OpenToRead(path);
  if (!file.ok()) return false;
  const Result<Bytes> read = file->ReadAt(0, start.size());
  return read.ok() && *read == start;
}

}  // namespace databuild
