#include "databuild/ship/memory_file.h"

#include "core/platform/file.h"

namespace databuild {
namespace {

Bytes StartOfMemory(const Hash& terms, ByteView record) { return Encode(terms, Hash128(record)); }

Status TryToWriteMemory(const std::string& path, const Hash& terms, ByteView record) {
  DB_ASSIGN(AtomicFile file, AtomicFile::Create(path));
  DB_TRY(file.Append(StartOfMemory(terms, record)));
  DB_TRY(file.Append(record));
  return file.Commit(Durability::kLazy);
}

}  // namespace

std::optional<MappedFile> MapMemory(const std::string& path, const Hash& terms, ByteView& record) {
  Result<MappedFile> file = MappedFile::Open(path);
  if (!file.ok() || file->bytes().size() < 2 * sizeof(Hash)) return std::nullopt;
  record = file->bytes().substr(2 * sizeof(Hash));
  if (!file->bytes().starts_with(StartOfMemory(terms, record))) return std::nullopt;
  return *std::move(file);
}

void WriteMemory(const std::string& path, const Hash& terms, ByteView record) {
  // An older one that stays is still true of what it names.
  static_cast<void>(TryToWriteMemory(path, terms, record));
}

}  // namespace databuild
