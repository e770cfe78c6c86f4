#pragma once
#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace databuild {

/// A container that is usually empty, and then takes only a pointer's room. It reads as the
/// container does, and is stored as one.
template <typename Container>
class Rare {
 public:
  Rare() = default;
  template <typename From>
  requires(!std::same_as<std::remove_cvref_t<From>, Rare> && std::convertible_to<From, Container>)
      // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): the constraint leaves copies alone.
      Rare(From&& from) {
    Container items = std::forward<From>(from);
    if (!items.empty()) Edit() = std::move(items);
  }
  Rare(const Rare& other) : Rare(*other) {}
  Rare(Rare&&) noexcept = default;
  Rare& operator=(Rare other) noexcept {
    items_ = std::move(other.items_);
    return *this;
  }
  ~Rare() = default;

  const Container& operator*() const {
    static const Container kNone;
    return items_ != nullptr ? *items_ : kNone;
  }
  operator const Container&() const { return **this; }
  const Container& AsStored() const { return **this; }

  bool empty() const { return items_ == nullptr || items_->empty(); }
  size_t size() const { return (**this).size(); }
  auto begin() const { return (**this).begin(); }
  auto end() const { return (**this).end(); }
  const auto& operator[](size_t index) const { return (*items_)[index]; }
  bool operator==(const Rare& other) const { return **this == *other; }

  Container& Edit() {
    if (items_ == nullptr) items_ = std::make_unique<Container>();
    return *items_;
  }
  void clear() { items_.reset(); }

 private:
  std::unique_ptr<Container> items_;
};

}  // namespace databuild
