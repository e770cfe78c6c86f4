// Files that spare a later build some work. One that is absent, damaged or for other terms is no
// error: the work is done again.
#pragma once
#include <optional>
#include <string>

#include "core/digest.h"
#include "core/platform/mapped_file.h"
#include "core/wire.h"

namespace databuild {

/// Nullopt unless the file is whole. `record` points into it.
std::optional<MappedFile> MapMemory(const std::string& path, const Hash& terms, ByteView& record);
void WriteMemory(const std::string& path, const Hash& terms, ByteView record);

template <typename T>
std::optional<T> ReadMemory(const std::string& path, const Hash& terms) {
  ByteView record;
  const std::optional<MappedFile> file = MapMemory(path, terms, record);
  return file ? Decode<T>(record) : std::nullopt;
}

}  // namespace databuild
