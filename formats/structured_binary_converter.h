#pragma once
#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "formats/structured_binary_table.h"

namespace databuild::binary {

/// Reads one file of any layout as a value of ours, by matching names. Safe on any bytes, in time
/// and memory that grow in step with their size.
class Converter {
 public:
  /// `header` is what ReadHeader accepted for `bytes`.
  Converter(const Layout& layout, std::string_view bytes, const Header& header)
      : layout_(layout), bytes_(bytes), end_(header.table_at), unclaimed_(end_ - sizeof header) {}

  /// Nullopt when the file is damaged.
  std::optional<Value> Read(uint32_t root) {
    if (!table_.Parse(bytes_.substr(end_))) return std::nullopt;
    const Type& from = table_.type(table_.root());
    Value value;
    if (!Claim(sizeof(Header), from.size) || !Convert(from, sizeof(Header), root, value, 0) ||
        damaged_) {
      return std::nullopt;
    }
    return value;
  }

 private:
  using Pair = std::pair<uint32_t, uint32_t>;

  bool Damaged() {
    damaged_ = true;
    return false;
  }
  /// Blocks that are shared or form a cycle soon claim more bytes than there are.
  bool Claim(uint64_t at, uint64_t size) {
    if (size == 0 || size > unclaimed_ || at > end_ - size) return Damaged();
    unclaimed_ -= size;
    return true;
  }
  const char* At(uint64_t at) const { return bytes_.data() + at; }
  uint64_t Target(uint64_t slot) const { return slot + Peek<uint32_t>(At(slot)); }

  /// For each member of our declaration, the file's member of that name, or kNone.
  const std::vector<uint32_t>& Match(uint32_t theirs, uint32_t ours) {
    const auto [entry, is_new] = matches_.try_emplace({theirs, ours});
    std::vector<uint32_t>& found = entry->second;
    if (!is_new) return found;
    const auto members = layout_.Members(ours);
    found.assign(members.size(), kNone);
    for (const bool exact : {true, false}) {
      for (size_t index = 0; index < members.size(); ++index) {
        for (uint32_t hash : layout_.Numbers(members[index].hashes)) {
          const uint32_t other = found[index] == kNone ? table_.FindMember(theirs, hash) : kNone;
          if (other == kNone) continue;
          if (exact ? TagOf(other) == layout_.Tag(members[index])
                    : std::find(found.begin(), found.end(), other) == found.end()) {
            found[index] = other;
          }
        }
      }
    }
    return found;
  }
  uint32_t TagOf(uint32_t member) const { return table_.Hashes(table_.member(member).hashes)[0]; }

  /// The file's class or its nearest base, among `declared` and its descendants.
  uint32_t MatchClass(uint32_t theirs, uint32_t declared) {
    const auto [entry, is_new] = classes_.try_emplace({theirs, declared}, declared);
    if (!is_new) return entry->second;
    for (uint32_t hash : table_.Hashes(table_.declaration(theirs).hashes)) {
      for (uint32_t variant : layout_.Numbers(layout_.declarations[declared].variants)) {
        const auto names = layout_.Numbers(layout_.declarations[variant].hashes);
        if (std::find(names.begin(), names.end(), hash) != names.end())
          return entry->second = variant;
      }
    }
    return declared;
  }

  /// False when our type cannot hold the value. `slot` has been claimed.
  bool Convert(const Type& from, uint64_t slot, uint32_t type, Value& out, int depth) {
    const Type& to = layout_.types[type];
    if (damaged_ || from.size == 0 || (Nests(to.kind) && depth > kMaxDepth)) return Damaged();
    if (to.kind == Kind::kOptional) return ConvertOptional(from, slot, to.first, out, depth);
    if (from.kind == Kind::kOptional) {
      return Target(slot) != slot && ConvertLinked(from.first, slot, type, out, depth);
    }
    if (IsRecord(to.kind)) return IsRecord(from.kind) && ConvertRecord(from, slot, to, out, depth);
    if (IsList(to.kind)) return IsList(from.kind) && ConvertList(from, slot, to, out, depth);
    if (IsInteger(from.kind) || IsFloat(from.kind)) {
      const auto bits = ConvertNumber(from.kind, ReadBits(from.kind, At(slot)), to.kind);
      out.bits = bits.value_or(0);
      return bits.has_value();
    }
    if (from.kind != to.kind && !(IsReference(from.kind) && IsReference(to.kind))) return false;
    switch (to.kind) {
      case Kind::kString:
        if (Tail(At(slot)) == 0) return true;
        if (!Claim(Target(slot), Tail(At(slot)))) return false;
        out.bytes.assign(At(Target(slot)), Tail(At(slot)));
        return true;
      case Kind::kEnum:
      case Kind::kFlags:
        return ConvertEnum(from, ReadBits(from.kind, At(slot)), to.first, out);
      case Kind::kUnion:
        return ConvertUnion(from, slot, to.first, out, depth);
      case Kind::kEntry:
        out.items.resize(2);
        return Convert(table_.type(from.first), slot, to.first, out.items[0], depth) &&
               Convert(table_.type(from.second), slot + table_.type(from.first).size, to.second,
                       out.items[1], depth);
      default:
        out = Unpack(layout_, type, At(slot));
        return true;
    }
  }

  bool ConvertLinked(uint32_t from, uint64_t slot, uint32_t type, Value& out, int depth) {
    return Claim(Target(slot), table_.type(from).size) &&
           Convert(table_.type(from), Target(slot), type, out, depth);
  }

  bool ConvertOptional(const Type& from, uint64_t slot, uint32_t type, Value& out, int depth) {
    const bool linked = from.kind == Kind::kOptional;
    if (linked && Target(slot) == slot) return true;
    Value& held = out.items.emplace_back();
    return linked ? ConvertLinked(from.first, slot, type, held, depth)
                  : Convert(from, slot, type, held, depth);
  }

  bool ConvertEnum(const Type& from, uint64_t bits, uint32_t ours, Value& out) {
    if (from.first == kNone) return Damaged();
    const std::vector<uint32_t>& match = Match(from.first, ours);
    for (size_t index = 0; index < match.size(); ++index) {
      if (match[index] == kNone) continue;
      const uint64_t number = table_.member(match[index]).value;
      if (from.kind == Kind::kEnum ? number != bits : !HasFlag(bits, number)) continue;
      out.bits |= layout_.Members(ours)[index].value;
      if (from.kind == Kind::kEnum) return true;
    }
    return from.kind == Kind::kFlags;
  }

  bool ConvertUnion(const Type& from, uint64_t slot, uint32_t ours, Value& out, int depth) {
    const uint32_t theirs =
        from.first == kNone ? kNone : table_.FindMember(from.first, Tail(At(slot)));
    if (theirs == kNone) return Damaged();
    const std::vector<uint32_t>& match = Match(from.first, ours);
    out.bits = static_cast<uint64_t>(std::find(match.begin(), match.end(), theirs) - match.begin());
    return out.bits < match.size() &&
           ConvertLinked(table_.member(theirs).type, slot, layout_.Members(ours)[out.bits].type,
                         out.items.emplace_back(), depth + 1);
  }

  bool ConvertRecord(const Type& from, uint64_t record, const Type& to, Value& out, int depth) {
    uint32_t theirs = from.first;
    if (from.kind == Kind::kPolymorphic) {
      theirs = table_.FindClass(Tail(At(record)));
      record = Target(record);
      if (theirs == kNone || !Claim(record, table_.declaration(theirs).size)) return Damaged();
    }
    const uint32_t ours = to.kind == Kind::kClass ? to.first : MatchClass(theirs, to.first);
    const std::vector<uint32_t>& match = Match(theirs, ours);
    out.bits = ours;
    out.items.resize(match.size());
    for (size_t index = 0; index < match.size() && !damaged_; ++index) {
      const Member& field = layout_.Members(ours)[index];
      if (!ConvertField(match[index], record, field.type, out.items[index], depth + 1)) {
        out.items[index] = DefaultOf(layout_, field);
      }
    }
    return !damaged_;
  }

  bool ConvertField(uint32_t theirs, uint64_t record, uint32_t type, Value& out, int depth) {
    if (theirs == kNone) return false;
    const FileTable::FileMember& field = table_.member(theirs);
    const uint64_t slot = record + field.offset;
    if (!field.linked) return Convert(table_.type(field.type), slot, type, out, depth);
    return Target(slot) != slot && ConvertLinked(field.type, slot, type, out, depth);
  }

  bool ConvertList(const Type& from, uint64_t slot, const Type& to, Value& out, int depth) {
    const Type& element = table_.type(from.first);
    const uint64_t count = Tail(At(slot));
    const bool paged = IsPaged(element.kind, count);
    if (paged && !Claim(Target(slot), PageCount(count) * kOffsetSize)) return false;
    const uint64_t run = paged ? kPageLength : count;
    out.items.reserve(std::min<size_t>(count, kPageLength));
    for (uint64_t first = 0; first < count && !damaged_; first += run) {
      const uint64_t length = (std::min)(run, count - first);
      const uint64_t block = Target(paged ? Target(slot) + first / run * kOffsetSize : slot);
      if (!Claim(block, length * element.size)) return false;
      for (uint64_t index = 0; index < length; ++index) {
        Value& item = out.items.emplace_back();
        if (!Convert(element, block + index * element.size, to.first, item, depth + 1)) {
          out.items.pop_back();
        }
      }
    }
    if (to.kind != Kind::kArray) Sort(layout_.types[to.first], out.items);
    return count == 0 || !out.items.empty();
  }

  /// Enums may have other numbers here, and a set may have been an array.
  void Sort(const Type& element, std::vector<Value>& items) const {
    auto less = [&](const Value& a, const Value& b) { return Precedes(layout_, element, a, b); };
    auto same = [&](const Value& a, const Value& b) { return !less(a, b); };
    std::stable_sort(items.begin(), items.end(), less);
    items.erase(std::unique(items.begin(), items.end(), same), items.end());
  }

  const Layout& layout_;
  std::string_view bytes_;
  uint64_t end_;
  uint64_t unclaimed_;
  bool damaged_ = false;
  FileTable table_;
  std::map<Pair, std::vector<uint32_t>> matches_;
  std::map<Pair, uint32_t> classes_;
};

}  // namespace databuild::binary
