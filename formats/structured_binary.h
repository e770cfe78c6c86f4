// Structured Binary, which docs/formats.md specifies: its header, and the tables that describe a
// schema to the code that reads and writes it. Games include the structured_binary* headers, so
// they use the standard library alone.
#pragma once
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace databuild::binary {

static_assert(std::endian::native == std::endian::little, "Structured Binary is little-endian");

inline constexpr uint32_t kMagic = 0x42534244;  // "DBSB"
inline constexpr uint8_t kVersion = 1;
/// How many classes, unions and containers may lie one within another below the root.
inline constexpr int kMaxDepth = 64;
/// Longer lists are split, so that an element which grows moves only its own page's offsets.
inline constexpr uint32_t kPageLength = 64;
inline constexpr uint32_t kOffsetSize = 4;
inline constexpr uint32_t kNone = 0xFFFFFFFF;

/// Bits of Header::sections.
inline constexpr uint8_t kEditorSection = 1;
inline constexpr uint8_t kServerSection = 2;
inline constexpr uint8_t kNamesSection = 4;
inline constexpr uint8_t kFieldSections = kEditorSection | kServerSection;
inline constexpr uint8_t kAllSections = kFieldSections | kNamesSection;

struct Header {
  uint32_t magic;
  uint8_t version;
  uint8_t sections;
  uint16_t asset_type;
  uint32_t size;
  uint32_t table_at;
  uint64_t layout_hash;
};
static_assert(sizeof(Header) == 24);

enum class LoadError : uint8_t { kNone, kNotBinary, kVersion, kSize, kAssetType, kDamaged };

constexpr const char* Describe(LoadError error) {
  constexpr const char* kCauses[] = {"no error",
                                     "the data is not Structured Binary",
                                     "the data is of another version of Structured Binary",
                                     "the data is cut short, or has bytes added",
                                     "the data is of another asset type",
                                     "the data is damaged"};
  return kCauses[static_cast<size_t>(error)];
}

/// The numbers are stored in files.
enum class Kind : uint8_t {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kFloat32,
  kFloat64,
  kString,
  kVec2,
  kVec3,
  kVec4,
  kQuat,
  kMat3,
  kMat4,
  kColor,
  kEnum,
  kFlags,
  kClass,
  kUnion,
  kOptional,
  kArray,
  kSet,
  kMap,
  kRef,
  kWeakRef,
  kPolymorphic,
  /// A map's element: a key, then a value.
  kEntry,
};

constexpr bool IsSigned(Kind kind) { return kind >= Kind::kInt8 && kind <= Kind::kInt64; }
constexpr bool IsInteger(Kind kind) { return kind >= Kind::kInt8 && kind <= Kind::kUint64; }
constexpr bool IsFloat(Kind kind) { return kind == Kind::kFloat32 || kind == Kind::kFloat64; }
constexpr bool IsVector(Kind kind) { return kind >= Kind::kVec2 && kind <= Kind::kColor; }
constexpr bool IsList(Kind kind) { return kind >= Kind::kArray && kind <= Kind::kMap; }
constexpr bool IsReference(Kind kind) { return kind == Kind::kRef || kind == Kind::kWeakRef; }
constexpr bool IsRecord(Kind kind) { return kind == Kind::kClass || kind == Kind::kPolymorphic; }
/// Whether it counts towards kMaxDepth.
constexpr bool Nests(Kind kind) { return IsRecord(kind) || IsList(kind) || kind == Kind::kUnion; }
/// Numbers and the like, which hold no other value and no offset.
constexpr bool IsPlain(Kind kind) {
  return (kind <= Kind::kFlags && kind != Kind::kString) || IsReference(kind);
}
constexpr bool IsPaged(Kind element, uint64_t count) {
  return !IsPlain(element) && count > kPageLength;
}
constexpr uint64_t PageCount(uint64_t count) { return (count + kPageLength - 1) / kPageLength; }

/// 0 for a class or an entry, whose size is that of what it holds.
constexpr uint32_t SlotSize(Kind kind) {
  constexpr uint8_t kSizes[] = {1,  1,  2,  4, 8, 1, 2, 4, 8, 4, 8, 8, 8, 12, 16, 16,
                                36, 64, 16, 4, 8, 0, 8, 4, 8, 8, 8, 8, 8, 8,  0};
  return kSizes[static_cast<size_t>(kind)];
}

/// 32-bit FNV-1a.
constexpr uint32_t NameHash(std::string_view name) {
  uint32_t hash = 0x811C9DC5;
  for (char letter : name) hash = (hash ^ static_cast<uint8_t>(letter)) * 0x01000193;
  return hash;
}

template <typename T>
T Peek(const char* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

/// What the offset in `slot` points to.
inline const char* Follow(const char* slot) { return slot + Peek<uint32_t>(slot); }
/// The half of a slot that follows its offset: a count, or a name's hash.
inline uint32_t Tail(const char* slot) { return Peek<uint32_t>(slot + kOffsetSize); }

inline const char* ElementAt(const char* block, bool paged, size_t size, size_t index) {
  if (!paged) return block + index * size;
  return Follow(block + index / kPageLength * kOffsetSize) + index % kPageLength * size;
}

inline LoadError ReadHeader(std::string_view bytes, uint16_t asset_type, Header& header) {
  if (bytes.size() >= sizeof kMagic && Peek<uint32_t>(bytes.data()) != kMagic) {
    return LoadError::kNotBinary;
  }
  if (bytes.size() < sizeof header) return LoadError::kSize;
  header = Peek<Header>(bytes.data());
  if (header.version != kVersion) return LoadError::kVersion;
  if (header.size != bytes.size()) return LoadError::kSize;
  if (header.asset_type != asset_type) return LoadError::kAssetType;
  const bool sound = header.table_at >= sizeof header && header.table_at <= header.size &&
                     header.sections <= kAllSections;
  return sound ? LoadError::kNone : LoadError::kDamaged;
}

struct Range {
  uint32_t first = 0;
  uint32_t count = 0;
};

struct Type {
  Kind kind = Kind::kBool;
  uint32_t size = 0;
  /// A declaration; or the type of an element, or of an entry's key.
  uint32_t first = 0;
  /// The type of an entry's value.
  uint32_t second = 0;
};

/// A field, an alternative or an enum's value.
struct Member {
  std::string_view name;
  /// In Layout::numbers: the hash of its name, then those of its former names.
  Range hashes;
  uint32_t type = 0;
  uint32_t offset = 0;
  /// Not 0 for an editor or server field, whose slot is an offset to its value.
  uint8_t section = 0;
  /// In Layout::defaults.
  uint32_t default_at = 0;
  /// An enum value's number, sign-extended, or a flag's mask.
  uint64_t value = 0;

  // For reflection, as the schema has them.
  std::string_view type_name;
  std::string_view description;
  std::string_view range_min;
  std::string_view range_max;
};

struct Declaration {
  std::string_view name;
  Kind kind = Kind::kClass;
  Range hashes;
  Range members;
  uint32_t size = 0;
  uint32_t base = kNone;
  /// In Layout::numbers: a class itself, then its descendants.
  Range variants;
};

/// A whole schema. Classes come first in `declarations`, and have the same indexes in `types`.
struct Layout {
  const Type* types = nullptr;
  const Declaration* declarations = nullptr;
  const Member* members = nullptr;
  const uint32_t* numbers = nullptr;
  /// Each field's default, encoded as in a file.
  const unsigned char* defaults = nullptr;

  constexpr std::span<const uint32_t> Numbers(Range range) const {
    return {numbers + range.first, range.count};
  }
  constexpr std::span<const Member> Members(size_t declaration) const {
    const Range range = declarations[declaration].members;
    return {members + range.first, range.count};
  }
  /// How a slot names a class or an alternative.
  template <typename Named>
  constexpr uint32_t Tag(const Named& named) const {
    return numbers[named.hashes.first];
  }
  /// The class, among `declared` and its descendants, that `tag` names; or kNone.
  constexpr uint32_t FindVariant(uint32_t declared, uint32_t tag) const {
    for (uint32_t variant : Numbers(declarations[declared].variants)) {
      if (Tag(declarations[variant]) == tag) return variant;
    }
    return kNone;
  }
  constexpr uint32_t FindAlternative(uint32_t declaration, uint32_t tag) const {
    const auto alternatives = Members(declaration);
    for (uint32_t index = 0; index < alternatives.size(); ++index) {
      if (Tag(alternatives[index]) == tag) return index;
    }
    return kNone;
  }
  const char* Default(const Member& field) const {
    return reinterpret_cast<const char*>(defaults) + field.default_at;
  }
  /// The slot of a field's value in a sound record, or its default's if it was stripped.
  const char* FieldAt(const char* record, const Member& field) const {
    const char* slot = record + field.offset;
    if (field.section == 0) return slot;
    return Peek<uint32_t>(slot) == 0 ? Default(field) : Follow(slot);
  }
};

/// An asset type.
struct Root {
  uint16_t asset_type = 0;
  uint32_t type = 0;
  /// By which of kFieldSections a file holds.
  std::array<uint64_t, 4> layout_hashes{};
};

}  // namespace databuild::binary
