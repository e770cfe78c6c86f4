#include "manifests/gate/secret_archives.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <memory>

#include "formats/bundle.h"

namespace databuild::secret {
namespace {

using Visitor = std::function<Status(const ByteSource&)>;

constexpr size_t kPieceSize = size_t{64} << 10;
constexpr ByteView kZipFile = "PK\x03\x04";
constexpr ByteView kZipEntry = "PK\x01\x02";
constexpr ByteView kZipEnd = "PK\x05\x06";

/// Little-endian. Bytes past the end read as zero.
size_t NumberAt(ByteView bytes, size_t offset, size_t size) {
  size_t value = 0;
  for (size_t i = offset + size; i-- > offset;) {
    value = value << 8 | (i < bytes.size() ? static_cast<uint8_t>(bytes[i]) : 0U);
  }
  return value;
}

ByteView From(ByteView bytes, size_t offset) {
  return bytes.substr(std::min(offset, bytes.size()));
}

bool IsGzip(ByteView bytes) { return (NumberAt(bytes, 0, 4) & 0xE0FFFFFF) == 0x088B1F; }

bool IsZstd(ByteView bytes) {
  const size_t magic = NumberAt(bytes, 0, 4);
  return magic == ZSTD_MAGICNUMBER ||
         (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

/// Takes one deflate stream off the front of `packed`.
Status Inflate(ByteView& packed, int window_bits, const ByteSink& sink) {
  z_stream stream{};
  if (inflateInit2(&stream, window_bits) != Z_OK) return Unscannable("memory ran out");
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  Bytes piece(kPieceSize, '\0');
  for (int state = Z_OK; state != Z_STREAM_END;) {
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = kPieceSize;
    state = inflate(&stream, Z_NO_FLUSH);
    if (state != Z_OK && state != Z_STREAM_END) return Unscannable("it is damaged or cut short");
    DB_TRY(sink(ByteView(piece.data(), kPieceSize - stream.avail_out)));
  }
  packed.remove_prefix(stream.total_in);
  return {};
}

Status UnpackGzip(ByteView packed, const ByteSink& sink) {
  while (IsGzip(packed)) DB_TRY(Inflate(packed, 16 + MAX_WBITS, sink));
  return {};
}

Status UnpackZstd(ByteView packed, const ByteSink& sink) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  if (!context) return Unscannable("memory ran out");
  ZSTD_inBuffer in{packed.data(), packed.size(), 0};
  Bytes piece(kPieceSize, '\0');
  for (size_t wanted = 1; wanted != 0 || IsZstd(packed.substr(in.pos));) {
    ZSTD_outBuffer out{piece.data(), piece.size(), 0};
    wanted = ZSTD_decompressStream(context.get(), &out, &in);
    if (ZSTD_isError(wanted) != 0) {
      return Unscannable(std::string("zstd says \"") + ZSTD_getErrorName(wanted) + "\"");
    }
    if (wanted != 0 && in.pos == in.size && out.pos == 0) return Unscannable("it is cut short");
    DB_TRY(sink(ByteView(piece.data(), out.pos)));
  }
  return {};
}

/// `entry` starts at a record of the central directory.
Status UnpackZipEntry(ByteView zip, ByteView entry, const ByteSink& sink) {
  if ((NumberAt(entry, 8, 2) & 1) != 0) return Unscannable("it is encrypted");
  const size_t size = NumberAt(entry, 20, 4);
  const ByteView file = From(zip, NumberAt(entry, 42, 4));
  ByteView packed = From(file, 30 + NumberAt(file, 26, 2) + NumberAt(file, 28, 2)).substr(0, size);
  if (!file.starts_with(kZipFile) || packed.size() != size) {
    return Unscannable("it is damaged, or in the ZIP64 format");
  }
  if (packed.empty()) return {};
  switch (const size_t method = NumberAt(entry, 10, 2)) {
    case 0:
      return sink(packed);
    case 8:
      return Inflate(packed, -MAX_WBITS, sink);
    case 93:
      return UnpackZstd(packed, sink);
    default:
      return Unscannable("it uses zip compression method " + std::to_string(method));
  }
}

Status UnpackZip(ByteView zip, const Visitor& visit) {
  const size_t end = zip.rfind(kZipEnd);
  if (end == ByteView::npos) return Unscannable("it is damaged or cut short");
  const size_t directory = NumberAt(zip, end + 16, 4);
  // A zip that is stored in one that was cut short has an end record too, but not this one's.
  if (directory + NumberAt(zip, end + 12, 4) > end) {
    return Unscannable("it is damaged, or in the ZIP64 format");
  }
  size_t count = 0;
  for (ByteView entry = From(zip, directory); entry.starts_with(kZipEntry); ++count) {
    DB_TRY(visit([&](const ByteSink& sink) { return UnpackZipEntry(zip, entry, sink); }));
    entry =
        From(entry, 46 + NumberAt(entry, 28, 2) + NumberAt(entry, 30, 2) + NumberAt(entry, 32, 2));
  }
  if (count == 0 || count < NumberAt(zip, end + 10, 2)) return Unscannable("it is damaged");
  return {};
}

}  // namespace

bool IsArchive(ByteView start) {
  return start.size() >= kArchiveMagicSize &&
         (IsGzip(start) || IsZstd(start) || start.starts_with(kZipFile));
}

Status RefuseOtherArchive(ByteView start) {
  constexpr std::pair<std::string_view, const char*> kFormats[] = {
      {"\xFD\x37zXZ", "xz"},
      {"7z\xBC\xAF\x27\x1C", "7z"},
      {"Rar!\x1A\x07", "RAR"},
      {"\x04\x22\x4D\x18", "LZ4"},
      {bundle::kMagic, "a DataBuild bundle"}};
  for (const auto& [magic, name] : kFormats) {
    if (start.starts_with(magic)) return Unscannable(std::string("it is ") + name);
  }
  const bool is_bzip2 = start.starts_with("BZh") && start.find("1AY&SY") == 4;
  return is_bzip2 ? Unscannable("it is bzip2") : Status();
}

Status Unpack(ByteView archive, const Visitor& visit) {
  if (archive.starts_with(kZipFile)) return UnpackZip(archive, visit);
  return visit([&](const ByteSink& sink) {
    return IsGzip(archive) ? UnpackGzip(archive, sink) : UnpackZstd(archive, sink);
  });
}

Diagnostic Unscannable(const std::string& reason) {
  return Error("unscannable", "this archive cannot be searched for secrets: " + reason,
               "ship its files unpacked, pack them again as a plain gzip, zstd or zip file, or add "
               "its path to `allow` under [audit]");
}

}  // namespace databuild::secret
