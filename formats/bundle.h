// The layout of a bundle, as docs/formats.md specifies it. Needs only the standard library.
#pragma once
#include <array>
#include <cstdint>
#include <string_view>

namespace databuild::bundle {

inline constexpr std::string_view kSuffix = ".bundle";
inline constexpr std::string_view kMagic = "DBBN";
inline constexpr uint16_t kVersion = 2;
/// Version 1 has no copies, and names the owner of every piece.
inline constexpr uint16_t kOldestVersion = 1;

/// No block decompresses to more.
inline constexpr uint32_t kMaxBlock = 64 << 10;
/// No zstd frame that holds anything is smaller.
inline constexpr uint32_t kMinStored = 10;
inline constexpr uint32_t kMaxDepth = 32;
inline constexpr size_t kMaxPath = 64 << 10;
/// An encrypted bundle's blocks, and its file, are multiples of these.
inline constexpr size_t kBlockPadding = 256;
inline constexpr size_t kFilePadding = 4096;

/// An AES-SIV tag or, in a plain bundle, the first half of a SHA-256.
using Check = std::array<uint8_t, 16>;
using KeyId = std::array<uint8_t, 16>;
using Sha = std::array<uint8_t, 32>;

enum class Section : uint64_t {
  kData,
  kIndex,
  kFixups,
  kTable,
  kAnchor,
  kFiller,
  /// For each asset that is in kShared and not in kData, its number there.
  kCopies,
  /// Bytes that several assets have, by a number that depends on those bytes alone.
  kShared,
};

/// Whether the section maps GUIDs, or numbers, to bytes.
constexpr bool HoldsValues(Section section) {
  return section <= Section::kFixups || section == Section::kCopies || section == Section::kShared;
}

/// What a block is encrypted as. A piece is alike in kData and kShared, so a patch can move it.
constexpr Section SealedAs(Section section) {
  return section == Section::kShared ? Section::kData : section;
}

struct Header {
  std::array<char, 4> magic{'D', 'B', 'B', 'N'};
  uint16_t version = kVersion;
  uint16_t encrypted = 0;
  KeyId key_id{};
};

/// Describes a block. It has no offset, so a block that grows changes no other's row.
struct Row {
  Section section = Section::kData;
  uint64_t first_guid = 0;
  uint64_t last_guid = 0;
  uint32_t stored_size = 0;
  uint32_t raw_size = 0;
  Check check{};
};

struct Anchor {
  Row root;
  /// The levels of table pages. 0 in a bundle that holds nothing.
  uint64_t depth = 0;
  uint64_t blocks_end = 0;
  /// Of the contents and the compressor, so that a writer can tell that nothing changed.
  Sha stamp{};
};

/// One of the weak references in a holder.
struct Fixup {
  uint64_t offset = 0;
  uint64_t target = 0;
};

inline constexpr size_t kTrailerSize = sizeof(Anchor) + sizeof(Check) + sizeof(Sha);
static_assert(sizeof(Header) == 24 && sizeof(Row) == 48 && sizeof(Anchor) == 96);

/// The bytes of a value that has no padding.
template <typename T>
std::string_view BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace databuild::bundle
