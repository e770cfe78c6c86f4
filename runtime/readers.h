// Views of verified bytes. Each is a pointer or two: pass them by value, and keep the bytes alive.
#pragma once
#include <iterator>

#include "runtime/owned.h"

namespace databuild::runtime {

/// Generated for each class and union, with a method for each field or alternative.
template <typename T>
class Reader;

/// How the slot of a field whose owning type is `T` is read.
template <typename T>
struct View {
  using Type = Reader<T>;
  static constexpr size_t kSize = Declared<T>::kSize;
  static Type Read(const char* slot) { return Type(slot); }
};

template <typename T>
using ViewOf = typename View<T>::Type;

/// An array or a set.
template <typename T>
class ListReader {
 public:
  class Iterator;

  explicit ListReader(const char* slot) : block_(binary::Follow(slot)), size_(binary::Tail(slot)) {}

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  /// `index` must be below size().
  ViewOf<T> operator[](size_t index) const {
    const bool paged = !Plain<T> && size_ > binary::kPageLength;
    return View<T>::Read(binary::ElementAt(block_, paged, View<T>::kSize, index));
  }
  Iterator begin() const { return Iterator(*this, 0); }
  Iterator end() const { return Iterator(*this, size_); }

 private:
  const char* block_;
  uint32_t size_;
};

template <typename T>
class ListReader<T>::Iterator {
 public:
  using iterator_category = std::input_iterator_tag;
  using difference_type = std::ptrdiff_t;
  using value_type = ViewOf<T>;
  using reference = value_type;
  using pointer = void;

  Iterator(ListReader list, uint32_t index) : list_(list), index_(index) {}

  value_type operator*() const { return list_[index_]; }
  Iterator& operator++() {
    ++index_;
    return *this;
  }
  Iterator operator++(int) { return Iterator(list_, index_++); }
  bool operator==(const Iterator& other) const { return index_ == other.index_; }

 private:
  ListReader list_;
  uint32_t index_;
};

/// Pairs in order of key.
template <typename Key, typename Mapped>
class MapReader : public ListReader<std::pair<Key, Mapped>> {
 public:
  using ListReader<std::pair<Key, Mapped>>::ListReader;

  std::optional<ViewOf<Mapped>> Find(ViewOf<Key> key) const {
    for (size_t low = 0, high = this->size(); low < high;) {
      const size_t middle = low + (high - low) / 2;
      const auto entry = (*this)[middle];
      if (entry.first == key) return entry.second;
      if (entry.first < key) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return std::nullopt;
  }
};

/// Reads `Base`'s fields, of whichever class was stored.
template <typename Base>
class PolymorphicReader : public Reader<Base> {
 public:
  explicit PolymorphicReader(const char* slot)
      : Reader<Base>(binary::Follow(slot)), tag_(binary::Tail(slot)) {}

  /// Nullopt unless it is a `Derived`, or derives from that.
  template <typename Derived>
  std::optional<Reader<Derived>> As() const {
    static_assert(std::is_base_of_v<Base, Derived>);
    using Wanted = Declared<Derived>;
    if (Wanted::kLayout.FindVariant(Wanted::kIndex, tag_) == binary::kNone) return std::nullopt;
    return Reader<Derived>(this->at_);
  }

 private:
  uint32_t tag_;
};

template <Plain T>
struct View<T> {
  using Type = T;
  static constexpr size_t kSize = sizeof(T);
  static T Read(const char* slot) {
    if constexpr (std::is_same_v<T, bool>) {
      return *slot != 0;
    } else {
      return binary::Peek<T>(slot);
    }
  }
};

template <>
struct View<std::string> {
  using Type = std::string_view;
  static constexpr size_t kSize = SlotSize(binary::Kind::kString);
  static Type Read(const char* slot) { return {binary::Follow(slot), binary::Tail(slot)}; }
};

template <typename T>
struct View<std::optional<T>> {
  using Type = std::optional<ViewOf<T>>;
  static constexpr size_t kSize = binary::kOffsetSize;
  static Type Read(const char* slot) {
    if (binary::Peek<uint32_t>(slot) == 0) return std::nullopt;
    return Type(std::in_place, View<T>::Read(binary::Follow(slot)));
  }
};

template <typename Key, typename Mapped>
struct View<std::pair<Key, Mapped>> {
  using Type = std::pair<ViewOf<Key>, ViewOf<Mapped>>;
  static constexpr size_t kSize = View<Key>::kSize + View<Mapped>::kSize;
  static Type Read(const char* slot) {
    return {View<Key>::Read(slot), View<Mapped>::Read(slot + View<Key>::kSize)};
  }
};

template <typename SlotReader, binary::Kind kKind>
struct ViewThrough {
  using Type = SlotReader;
  static constexpr size_t kSize = SlotSize(kKind);
  static Type Read(const char* slot) { return Type(slot); }
};

template <typename T>
struct View<Box<T>> : View<std::optional<T>> {};
template <typename T>
struct View<std::vector<T>> : ViewThrough<ListReader<T>, binary::Kind::kArray> {};
template <typename T>
struct View<std::set<T>> : ViewThrough<ListReader<T>, binary::Kind::kSet> {};
template <typename Key, typename Mapped>
struct View<std::map<Key, Mapped>> : ViewThrough<MapReader<Key, Mapped>, binary::Kind::kMap> {};
template <typename T>
struct View<Polymorphic<T>> : ViewThrough<PolymorphicReader<T>, binary::Kind::kPolymorphic> {};

/// Field number `kField` of a record of class `Owner`.
template <typename T, typename Owner, size_t kField>
ViewOf<T> ReadField(const char* record) {
  constexpr const binary::Layout& kLayout = Declared<Owner>::kLayout;
  constexpr const binary::Member& kMember = kLayout.Members(Declared<Owner>::kIndex)[kField];
  return View<T>::Read(kLayout.FieldAt(record, kMember));
}

template <typename Union>
uint32_t ReadWhich(const char* slot) {
  return Declared<Union>::kLayout.FindAlternative(Declared<Union>::kIndex, binary::Tail(slot));
}

template <typename T, typename Union, size_t kAlternative>
std::optional<ViewOf<T>> ReadAlternative(const char* slot) {
  if (ReadWhich<Union>(slot) != kAlternative) return std::nullopt;
  return View<std::optional<T>>::Read(slot);
}

}  // namespace databuild::runtime
