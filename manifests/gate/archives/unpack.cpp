// A module, as libarchive and what it needs are slow to load.
#include <archive.h>
#include <archive_entry.h>

#include "core/platform/host.h"
#include "manifests/gate/secret_archives.h"

namespace databuild::secret {
namespace {

constexpr size_t kPieceSize = size_t{64} << 10;

Diagnostic Complaint(archive* reader) {
  const char* said = archive_error_string(reader);
  return Unscannable(said != nullptr ? said : "it is damaged or cut short");
}

// One layer at a time, so that the scanner counts them.
int Expect(archive* reader, Packing packing) {
  // By its directory, which one that was cut short lacks.
  if (packing == Packing::kZip) return archive_read_support_format_zip_seekable(reader);
  // Not the empty format, which also takes a stream that breaks in its first block.
  archive_read_support_format_raw(reader);
  return archive_read_append_filter(reader, packing == Packing::kGzip    ? ARCHIVE_FILTER_GZIP
                                            : packing == Packing::kZstd  ? ARCHIVE_FILTER_ZSTD
                                            : packing == Packing::kXz    ? ARCHIVE_FILTER_XZ
                                            : packing == Packing::kBzip2 ? ARCHIVE_FILTER_BZIP2
                                                                         : ARCHIVE_FILTER_LZ4);
}

Status ReadEntry(archive* reader, const ByteSink& sink) {
  Bytes piece(kPieceSize, '\0');
  while (const la_ssize_t count = archive_read_data(reader, piece.data(), piece.size())) {
    if (count < 0) return Complaint(reader);
    DB_TRY(sink(ByteView(piece.data(), count)));
  }
  return {};
}

Status ReadArchive(ByteView bytes, Packing packing, const FileVisitor& visit) {
  const std::unique_ptr<archive, decltype(&archive_read_free)> owner(archive_read_new(),
                                                                     archive_read_free);
  archive* const reader = owner.get();
  if (Expect(reader, packing) != ARCHIVE_OK ||
      archive_read_open_memory(reader, bytes.data(), bytes.size()) != ARCHIVE_OK)
    return Unscannable("it is damaged, cut short or empty");
  for (size_t files = 0;; ++files) {
    archive_entry* entry = nullptr;
    const int state = archive_read_next_header(reader, &entry);
    if (state == ARCHIVE_EOF)
      return files > 0 || packing != Packing::kZip ? Status() : Complaint(reader);
    // A warning is about a name that this locale lacks. The scanner has seen the names.
    if (state < ARCHIVE_WARN) return Complaint(reader);
    if (archive_entry_is_encrypted(entry) != 0) return Unscannable("it is encrypted");
    DB_TRY(visit([&](const ByteSink& sink) { return ReadEntry(reader, sink); }));
  }
}

}  // namespace

DATABUILD_EXPORT void DataBuildUnpack(ByteView archive, Packing packing, const FileVisitor& visit,
                                      Status& outcome) {
  outcome = ReadArchive(archive, packing, visit);
}

}  // namespace databuild::secret
