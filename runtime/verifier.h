#pragma once
#include <algorithm>
#include <utility>

#include "formats/structured_binary.h"

namespace databuild::runtime {

/// Checks that readers stay inside a file whose layout is `kLayout`. It is unrolled at compile
/// time, so numbers cost nothing. Each block must start where the last ended, which rules out
/// sharing and cycles, and makes the pass linear.
template <const binary::Layout& kLayout>
class Verifier {
 public:
  Verifier(const char* begin, const char* end) : next_(begin), end_(end) {}

  template <uint32_t kRoot>
  bool CheckRoot() {
    const char* slot = next_;
    return Take(kLayout.types[kRoot].size) && Check<kRoot>(slot, 0) && next_ == end_;
  }

 private:
  using Kind = binary::Kind;

  bool Take(uint64_t size) {
    if (size > static_cast<uint64_t>(end_ - next_)) return false;
    next_ += size;
    return true;
  }
  bool TakeLinked(const char* slot, uint64_t size) {
    return binary::Peek<uint32_t>(slot) == (size == 0 ? 0 : next_ - slot) && Take(size);
  }

  template <uint32_t kType>
  bool CheckLinked(const char* slot, int depth) {
    const char* block = next_;
    return TakeLinked(slot, kLayout.types[kType].size) && Check<kType>(block, depth);
  }
  template <uint32_t kType>
  bool CheckOptional(const char* slot, int depth) {
    return binary::Peek<uint32_t>(slot) == 0 || CheckLinked<kType>(slot, depth);
  }

  template <uint32_t kType>
  bool Check([[maybe_unused]] const char* slot, int depth) {
    constexpr binary::Type kIs = kLayout.types[kType];
    if (Nests(kIs.kind) && depth > binary::kMaxDepth) return false;
    if constexpr (IsPlain(kIs.kind)) {
      return true;
    } else if constexpr (kIs.kind == Kind::kString) {
      return TakeLinked(slot, binary::Tail(slot));
    } else if constexpr (kIs.kind == Kind::kOptional) {
      return CheckOptional<kIs.first>(slot, depth);
    } else if constexpr (kIs.kind == Kind::kEntry) {
      return Check<kIs.first>(slot, depth) &&
             Check<kIs.second>(slot + kLayout.types[kIs.first].size, depth);
    } else if constexpr (IsList(kIs.kind)) {
      return CheckList<kIs.first>(slot, depth + 1);
    } else if constexpr (kIs.kind == Kind::kPolymorphic) {
      constexpr binary::Range kVariants = kLayout.declarations[kIs.first].variants;
      return CheckVariants<kVariants.first>(slot, depth, Indexes<kVariants.count>());
    } else {
      constexpr binary::Range kMembers = kLayout.declarations[kIs.first].members;
      if constexpr (kIs.kind == Kind::kUnion) {
        return CheckAlternatives<kMembers.first>(slot, depth + 1, Indexes<kMembers.count>());
      } else {
        return CheckFields<kMembers.first>(slot, depth + 1, Indexes<kMembers.count>());
      }
    }
  }

  template <uint32_t kCount>
  using Indexes = std::make_integer_sequence<uint32_t, kCount>;
  template <uint32_t... kIndex>
  using Sequence = std::integer_sequence<uint32_t, kIndex...>;

  // These three expand into lists, since compilers limit a fold expression to a few hundred terms.
  template <uint32_t kFirst, uint32_t... kIndex>
  bool CheckFields([[maybe_unused]] const char* record, [[maybe_unused]] int depth,
                   Sequence<kIndex...>) {
    bool ok = true;
    [[maybe_unused]] const bool steps[]{ok,
                                        (ok = ok && CheckField<kFirst + kIndex>(record, depth))...};
    return ok;
  }
  template <uint32_t kFirst, uint32_t... kIndex>
  bool CheckAlternatives(const char* slot, int depth, Sequence<kIndex...>) {
    bool ok = false;
    [[maybe_unused]] const bool steps[]{
        (ok = ok || CheckAlternative<kFirst + kIndex>(slot, depth))...};
    return ok;
  }
  template <uint32_t kFirst, uint32_t... kIndex>
  bool CheckVariants(const char* slot, int depth, Sequence<kIndex...>) {
    bool ok = false;
    [[maybe_unused]] const bool steps[]{
        (ok = ok || CheckVariant<kLayout.numbers[kFirst + kIndex]>(slot, depth))...};
    return ok;
  }

  template <uint32_t kMember>
  bool CheckField(const char* record, int depth) {
    constexpr binary::Member kField = kLayout.members[kMember];
    if constexpr (kField.section == 0) {
      return Check<kField.type>(record + kField.offset, depth);
    } else {
      return CheckOptional<kField.type>(record + kField.offset, depth);
    }
  }
  template <uint32_t kMember>
  bool CheckAlternative(const char* slot, int depth) {
    constexpr uint32_t kTag = kLayout.Tag(kLayout.members[kMember]);
    return binary::Tail(slot) == kTag && CheckLinked<kLayout.members[kMember].type>(slot, depth);
  }
  template <uint32_t kClass>
  bool CheckVariant(const char* slot, int depth) {
    constexpr uint32_t kTag = kLayout.Tag(kLayout.declarations[kClass]);
    return binary::Tail(slot) == kTag && CheckLinked<kClass>(slot, depth);
  }

  template <uint32_t kElement>
  bool CheckRun(const char* slot, uint64_t count, int depth) {
    constexpr binary::Type kIs = kLayout.types[kElement];
    const char* block = next_;
    if (!TakeLinked(slot, count * kIs.size)) return false;
    if constexpr (!IsPlain(kIs.kind)) {
      for (uint64_t index = 0; index < count; ++index) {
        if (!Check<kElement>(block + index * kIs.size, depth)) return false;
      }
    }
    return true;
  }

  template <uint32_t kElement>
  bool CheckList(const char* slot, int depth) {
    const uint32_t count = binary::Tail(slot);
    if (!IsPaged(kLayout.types[kElement].kind, count))
      return CheckRun<kElement>(slot, count, depth);
    const char* page = next_;
    if (!TakeLinked(slot, binary::PageCount(count) * binary::kOffsetSize)) return false;
    for (uint32_t left = count; left > 0; page += binary::kOffsetSize) {
      const uint32_t length = (std::min)(left, binary::kPageLength);
      if (!CheckRun<kElement>(page, length, depth)) return false;
      left -= length;
    }
    return true;
  }

  const char* next_;
  const char* end_;
};

}  // namespace databuild::runtime
