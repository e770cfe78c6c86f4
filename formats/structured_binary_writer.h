#pragma once
#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/structured_binary_value.h"

namespace databuild::binary {

/// A reference that is not null.
struct WrittenReference {
  uint64_t target = 0;
  /// Its value's.
  const void* source = nullptr;
  /// The innermost field or alternative that holds it.
  const Member* member = nullptr;
  bool weak = false;
  size_t offset = 0;
};

/// Makes a list's next element, which is valid until the next call. Null leaves its slot empty.
using NextElement = std::function<const Value*()>;
/// For a list that has a `source`: it has `bits` elements of this type, and no `items`.
using ListOpener = std::function<NextElement(const Value& list, uint32_t element)>;

/// Writes one value, which must have the shape of its type. The result is nullopt when it nests
/// past kMaxDepth or takes 4 GiB.
class Writer {
 public:
  Writer(const Layout& layout, uint8_t sections, ListOpener open_list = {})
      : layout_(layout), sections_(sections), open_list_(std::move(open_list)) {}

  std::optional<std::string> WriteFile(const Root& root, const Value& value) {
    out_.reserve(kUsualSize);
    Allocate(sizeof(Header));
    Write(root.type, value, Allocate(layout_.types[root.type].size), nullptr, 0);
    const auto table_at = static_cast<uint32_t>(out_.size());
    AppendTable(root.type);
    Store(0,
          Header{kMagic, kVersion, sections_, root.asset_type, static_cast<uint32_t>(out_.size()),
                 table_at, root.layout_hashes[sections_ & kFieldSections]});
    return Finish();
  }

  /// A slot and its blocks, without a header or a table.
  std::optional<std::string> WriteBare(uint32_t type, const Value& value) {
    Write(type, value, Allocate(layout_.types[type].size), nullptr, 0);
    return Finish();
  }

  const std::vector<WrittenReference>& references() const { return references_; }

 private:
  static constexpr size_t kUsualSize = 256;

  /// A declaration that the value uses, and which of its members. No other is in the table.
  struct Use {
    uint32_t declaration;
    std::vector<bool> members;
  };

  std::optional<std::string> Finish() {
    if (too_deep_ || out_.size() >= kNone) return std::nullopt;
    return std::move(out_);
  }

  size_t Allocate(size_t size) {
    // With room for what follows a large block, which would otherwise be copied to make some.
    if (size > out_.capacity()) out_.reserve(out_.size() + size + size / 8);
    out_.append(size, '\0');
    return out_.size() - size;
  }
  template <typename T>
  void Store(size_t at, const T& value) {
    std::memcpy(out_.data() + at, &value, sizeof value);
  }
  /// Adds a block, and points `slot` at it.
  size_t Link(size_t slot, size_t size) {
    if (size != 0) Store(slot, static_cast<uint32_t>(out_.size() - slot));
    return Allocate(size);
  }
  void StoreTail(size_t slot, size_t tail) {
    Store(slot + kOffsetSize, static_cast<uint32_t>(tail));
  }

  size_t FindUse(uint32_t declaration) const {
    size_t index = 0;
    while (index < uses_.size() && uses_[index].declaration != declaration) ++index;
    return index;
  }
  /// Valid until the next call.
  std::vector<bool>& UsedMembers(uint32_t declaration) {
    const size_t index = FindUse(declaration);
    if (index == uses_.size()) {
      uses_.push_back({declaration, std::vector<bool>(layout_.Members(declaration).size())});
    }
    return uses_[index].members;
  }

  void Write(uint32_t type_index, const Value& value, size_t slot, const Member* in, int depth) {
    const Type& type = layout_.types[type_index];
    if (Nests(type.kind) && depth > kMaxDepth) {
      too_deep_ = true;
    } else if (IsPlain(type.kind)) {
      WritePlain(type, value, slot, in);
    } else if (type.kind == Kind::kString) {
      StoreTail(slot, value.bytes.size());
      out_.replace(Link(slot, value.bytes.size()), value.bytes.size(), value.bytes);
    } else if (type.kind == Kind::kClass) {
      WriteRecord(type.first, value, slot, depth);
    } else if (type.kind == Kind::kPolymorphic) {
      StoreTail(slot, layout_.Tag(layout_.declarations[value.bits]));
      WriteLinked(static_cast<uint32_t>(value.bits), value, slot, in, depth);
    } else if (type.kind == Kind::kUnion) {
      const Member& alternative = layout_.Members(type.first)[value.bits];
      UsedMembers(type.first)[value.bits] = true;
      StoreTail(slot, layout_.Tag(alternative));
      WriteLinked(alternative.type, value.items[0], slot, &alternative, depth + 1);
    } else if (type.kind == Kind::kOptional) {
      if (!value.items.empty()) WriteLinked(type.first, value.items[0], slot, in, depth);
    } else if (type.kind == Kind::kEntry) {
      Write(type.first, value.items[0], slot, in, depth);
      Write(type.second, value.items[1], slot + layout_.types[type.first].size, in, depth);
    } else {
      WriteList(type.first, value, slot, in, depth + 1);
    }
  }

  void WriteLinked(uint32_t type, const Value& value, size_t slot, const Member* in, int depth) {
    Write(type, value, Link(slot, layout_.types[type].size), in, depth);
  }

  void WritePlain(const Type& type, const Value& value, size_t slot, const Member* in) {
    const void* raw = &value.bits;
    if (IsVector(type.kind)) raw = value.bytes.data();
    std::memcpy(out_.data() + slot, raw, type.size);
    if (IsReference(type.kind) && value.bits != 0) {
      references_.push_back({value.bits, value.source, in, type.kind == Kind::kWeakRef, slot});
    }
    if (type.kind != Kind::kEnum && type.kind != Kind::kFlags) return;
    const auto members = layout_.Members(type.first);
    std::vector<bool>& used = UsedMembers(type.first);
    for (size_t index = 0; index < members.size(); ++index) {
      const uint64_t number = members[index].value;
      if (type.kind == Kind::kEnum ? number == value.bits : HasFlag(value.bits, number)) {
        used[index] = true;
      }
    }
  }

  void WriteRecord(uint32_t declaration, const Value& value, size_t record, int depth) {
    UsedMembers(declaration);
    const size_t use = FindUse(declaration);
    const auto fields = layout_.Members(declaration);
    for (size_t index = 0; index < fields.size(); ++index) {
      const Member& field = fields[index];
      if ((field.section & ~sections_) != 0) continue;
      uses_[use].members[index] = true;
      size_t slot = record + field.offset;
      if (field.section != 0) slot = Link(slot, layout_.types[field.type].size);
      Write(field.type, value.items[index], slot, &field, depth + 1);
    }
  }

  void WriteList(uint32_t element, const Value& list, size_t slot, const Member* in, int depth) {
    const Type& type = layout_.types[element];
    const NextElement next = list.source != nullptr ? open_list_(list, element) : NextElement();
    const size_t count = next ? list.bits : list.items.size();
    auto write_run = [&](size_t first, size_t length, size_t from) {
      const size_t block = Link(from, length * type.size);
      for (size_t i = 0; i < length; ++i) {
        if (const Value* item = next ? next() : &list.items[first + i])
          Write(element, *item, block + i * type.size, in, depth);
      }
    };
    StoreTail(slot, count);
    if (!IsPaged(type.kind, count)) return write_run(0, count, slot);
    size_t page = Link(slot, PageCount(count) * kOffsetSize);
    for (size_t first = 0; first < count; first += kPageLength, page += kOffsetSize)
      write_run(first, std::min<size_t>(kPageLength, count - first), page);
  }

  static void AppendVarint(std::string& out, uint64_t number) {
    for (; number >= 0x80; number >>= 7) out.push_back(static_cast<char>(number | 0x80));
    out.push_back(static_cast<char>(number));
  }
  void AppendHashes(Range hashes) {
    for (uint32_t hash : layout_.Numbers(hashes)) Store(Allocate(sizeof hash), hash);
  }
  void NoteName(std::string_view name) {
    if ((sections_ & kNamesSection) == 0) return;
    AppendVarint(names_, name.size());
    names_ += name;
  }

  void AppendType(uint32_t type_index) {
    const Type& type = layout_.types[type_index];
    out_.push_back(static_cast<char>(type.kind));
    if (type.kind >= Kind::kEnum && type.kind <= Kind::kUnion) {
      const size_t use = FindUse(type.first);
      AppendVarint(out_, use == uses_.size() ? 0 : use + 1);
    } else if (type.kind == Kind::kOptional || IsList(type.kind) || type.kind == Kind::kEntry) {
      AppendType(type.first);
      if (type.kind == Kind::kEntry) AppendType(type.second);
    }
  }

  /// Its bases' names follow its own, so that a reader which lacks it can take the nearest.
  void AppendClassNames(uint32_t declaration) {
    const Declaration* all = layout_.declarations;
    size_t count = 0;
    for (uint32_t at = declaration; at != kNone; at = all[at].base) count += all[at].hashes.count;
    AppendVarint(out_, count);
    for (uint32_t at = declaration; at != kNone; at = all[at].base) AppendHashes(all[at].hashes);
    NoteName(all[declaration].name);
  }

  void AppendMember(Kind owner, const Member& member) {
    AppendVarint(out_, member.hashes.count);
    AppendHashes(member.hashes);
    NoteName(member.name);
    if (owner == Kind::kEnum) return AppendVarint(out_, static_cast<uint32_t>(member.value));
    if (owner == Kind::kFlags) return AppendVarint(out_, member.value);
    if (owner == Kind::kClass)
      AppendVarint(out_, uint64_t{member.offset} * 2 + (member.section != 0));
    AppendType(member.type);
  }

  void AppendTable(uint32_t root) {
    AppendType(root);
    AppendVarint(out_, uses_.size());
    for (const Use& use : uses_) {
      const Declaration& declaration = layout_.declarations[use.declaration];
      out_.push_back(static_cast<char>(declaration.kind));
      if (declaration.kind == Kind::kClass) {
        AppendVarint(out_, declaration.size);
        AppendClassNames(use.declaration);
      }
      AppendVarint(out_,
                   static_cast<uint64_t>(std::count(use.members.begin(), use.members.end(), true)));
      const auto members = layout_.Members(use.declaration);
      for (size_t index = 0; index < members.size(); ++index) {
        if (use.members[index]) AppendMember(declaration.kind, members[index]);
      }
    }
    out_ += names_;
  }

  const Layout& layout_;
  uint8_t sections_;
  ListOpener open_list_;
  bool too_deep_ = false;
  std::string out_;
  std::string names_;
  std::vector<Use> uses_;
  std::vector<WrittenReference> references_;
};

}  // namespace databuild::binary
