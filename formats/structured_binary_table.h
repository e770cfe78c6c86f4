// The layout table in a file: what its writer's types were.
#pragma once
#include <algorithm>
#include <utility>
#include <vector>

#include "formats/structured_binary_value.h"

namespace databuild::binary {

class FileTable {
 public:
  /// As in Layout, but a type's declaration is kNone when the file holds no value of it.
  struct FileMember {
    Range hashes;
    uint32_t type = 0;
    uint32_t offset = 0;
    bool linked = false;
    uint64_t value = 0;
  };
  struct FileDeclaration {
    Kind kind = Kind::kClass;
    uint32_t size = 0;
    Range hashes;
    Range members;
  };

  /// Safe on any bytes. On success, every field lies inside its record and overlaps no other.
  bool Parse(std::string_view bytes) {
    rest_ = bytes;
    Reserve();
    root_ = ParseType(0);
    for (uint32_t left = Number(); left > 0 && ok_; --left) ParseDeclaration();
    // A type's arguments come before it.
    for (size_t index = 0; index < types_.size() && ok_; ++index) ResolveType(types_[index]);
    for (size_t index = 0; index < declarations_.size() && ok_; ++index) CheckFields(index);
    std::sort(index_.begin(), index_.end());
    return ok_;
  }

  uint32_t root() const { return root_; }
  const Type& type(uint32_t index) const { return types_[index]; }
  const FileMember& member(uint32_t index) const { return members_[index]; }
  const FileDeclaration& declaration(uint32_t index) const { return declarations_[index]; }
  std::span<const uint32_t> Hashes(Range range) const {
    return std::span(hashes_).subspan(range.first, range.count);
  }

  /// These give kNone when nothing matches.
  uint32_t FindClass(uint32_t tag) const { return Find(kNone, tag); }
  /// By its name or a former name.
  uint32_t FindMember(uint32_t declaration, uint32_t hash) const { return Find(declaration, hash); }

 private:
  static constexpr int kMaxTypeDepth = 4 * kMaxDepth;

  void Reserve() {
    const size_t guess = std::min<size_t>(rest_.size() / 6, 256);
    types_.reserve(guess);
    members_.reserve(guess);
    hashes_.reserve(guess);
    index_.reserve(guess);
    declarations_.reserve(guess / 2);
  }

  static uint64_t Key(uint32_t owner, uint32_t hash) { return uint64_t{owner} << 32 | hash; }
  uint32_t Find(uint32_t owner, uint32_t hash) const {
    const uint64_t key = Key(owner, hash);
    const auto found = std::lower_bound(index_.begin(), index_.end(), std::pair(key, uint32_t{0}));
    return found != index_.end() && found->first == key ? found->second : kNone;
  }

  uint8_t Byte() {
    if (rest_.empty()) ok_ = false;
    if (!ok_) return 0;
    const auto byte = static_cast<uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    return byte;
  }
  uint64_t Varint() {
    uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint8_t byte = Byte();
      number |= uint64_t{byte & 0x7Fu} << shift;
      if (byte < 0x80) return number;
    }
    ok_ = false;
    return 0;
  }
  uint32_t Narrow(uint64_t number) {
    if (number > kNone) ok_ = false;
    return static_cast<uint32_t>(number);
  }
  uint32_t Number() { return Narrow(Varint()); }
  Kind ParseKind() {
    const auto kind = static_cast<Kind>(Byte());
    if (kind > Kind::kEntry) ok_ = false;
    return ok_ ? kind : Kind::kBool;
  }
  static bool IsDeclared(Kind kind) { return kind >= Kind::kEnum && kind <= Kind::kUnion; }

  Range ParseHashes() {
    const Range range{Narrow(hashes_.size()), Number()};
    if (range.count == 0 || range.count > rest_.size() / sizeof(uint32_t)) ok_ = false;
    if (!ok_) return {};
    for (uint32_t index = 0; index < range.count; ++index) {
      hashes_.push_back(Peek<uint32_t>(rest_.data()));
      rest_.remove_prefix(sizeof(uint32_t));
    }
    return range;
  }

  uint32_t ParseType(int depth) {
    if (depth > kMaxTypeDepth) ok_ = false;
    Type type{ParseKind()};
    if (IsDeclared(type.kind)) {
      type.first = Number() - 1;
    } else if (type.kind == Kind::kOptional || IsList(type.kind) || type.kind == Kind::kEntry) {
      type.first = ParseType(depth + 1);
      if (type.kind == Kind::kEntry) type.second = ParseType(depth + 1);
    }
    types_.push_back(type);
    return Narrow(types_.size() - 1);
  }

  void ParseMember(uint32_t owner, Kind kind) {
    FileMember member{ParseHashes()};
    if (kind == Kind::kEnum || kind == Kind::kFlags) {
      member.value = Extend(kind, Varint());
    } else {
      const uint64_t place = kind == Kind::kClass ? Varint() : 0;
      member.offset = Narrow(place / 2);
      member.linked = place % 2 != 0;
      member.type = ParseType(0);
    }
    for (uint32_t hash : Hashes(member.hashes)) {
      index_.emplace_back(Key(owner, hash), Narrow(members_.size()));
    }
    members_.push_back(member);
  }

  void ParseDeclaration() {
    const uint32_t self = Narrow(declarations_.size());
    FileDeclaration declaration{ParseKind()};
    if (!IsDeclared(declaration.kind)) ok_ = false;
    if (declaration.kind == Kind::kClass) {
      declaration.size = Number();
      declaration.hashes = ParseHashes();
      if (declaration.size == 0) ok_ = false;
      if (ok_) index_.emplace_back(Key(kNone, hashes_[declaration.hashes.first]), self);
    }
    declaration.members = {Narrow(members_.size()), Number()};
    for (uint32_t left = declaration.members.count; left > 0 && ok_; --left) {
      ParseMember(self, declaration.kind);
    }
    declarations_.push_back(declaration);
  }

  void ResolveType(Type& type) {
    type.size = SlotSize(type.kind);
    if (type.kind == Kind::kEntry) {
      type.size = Narrow(uint64_t{types_[type.first].size} + types_[type.second].size);
    }
    if (!IsDeclared(type.kind) || type.first == kNone) return;
    if (type.first >= declarations_.size() || declarations_[type.first].kind != type.kind) {
      ok_ = false;
    } else if (type.kind == Kind::kClass) {
      type.size = declarations_[type.first].size;
    }
  }

  void CheckFields(size_t index) {
    const FileDeclaration& record = declarations_[index];
    if (record.kind != Kind::kClass) return;
    uint64_t end = 0;
    for (const auto& field :
         std::span(members_).subspan(record.members.first, record.members.count)) {
      if (field.offset < end) ok_ = false;
      end = uint64_t{field.offset} + (field.linked ? kOffsetSize : types_[field.type].size);
    }
    if (end > record.size) ok_ = false;
  }

  std::string_view rest_;
  bool ok_ = true;
  uint32_t root_ = 0;
  std::vector<Type> types_;
  std::vector<FileDeclaration> declarations_;
  std::vector<FileMember> members_;
  std::vector<uint32_t> hashes_;
  /// From a declaration and a hash to a member, and from kNone and a hash to a class.
  std::vector<std::pair<uint64_t, uint32_t>> index_;
};

}  // namespace databuild::binary
