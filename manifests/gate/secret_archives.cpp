#include "manifests/gate/secret_archives.h"

#include "core/platform/module.h"
#include "formats/bundle.h"

namespace databuild::secret {

std::optional<Packing> PackingOf(ByteView start) {
  constexpr std::pair<std::string_view, Packing> kMagics[] = {{"PK\x03\x04", Packing::kZip},
                                                              {"\x1F\x8B\x08", Packing::kGzip},
                                                              {"\x28\xB5\x2F\xFD", Packing::kZstd},
                                                              {"\xFD\x37zXZ", Packing::kXz},
                                                              {"\x04\x22\x4D\x18", Packing::kLz4}};
  for (const auto& [magic, packing] : kMagics) {
    if (start.starts_with(magic)) return packing;
  }
  // A frame that zstd skips.
  if (start.size() >= 4 && (start[0] & 0xF0) == 0x50 && start.substr(1, 3) == "\x2A\x4D\x18")
    return Packing::kZstd;
  const bool is_bzip2 =
      start.starts_with("BZh") && start.size() > 4 && start.substr(4).starts_with("1AY&SY");
  return is_bzip2 ? std::optional(Packing::kBzip2) : std::nullopt;
}

Status RefuseOtherArchive(ByteView start) {
  constexpr std::pair<std::string_view, const char*> kFormats[] = {
      {"7z\xBC\xAF\x27\x1C", "7z"},
      {"Rar!\x1A\x07", "RAR"},
      {bundle::kMagic, "a DataBuild bundle"}};
  for (const auto& [magic, name] : kFormats) {
    if (start.starts_with(magic)) return Unscannable(std::string("it is ") + name);
  }
  return {};
}

Status Unpack(ByteView archive, Packing packing, const FileVisitor& visit) {
  DB_ASSIGN(void* const unpack, LoadModuleFunction("archives", "DataBuildUnpack"));
  Status outcome;
  reinterpret_cast<Unpacker>(unpack)(archive, packing, visit, outcome);
  return outcome;
}

}  // namespace databuild::secret
