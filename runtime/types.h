// What the fields of generated structs are made of, besides the standard library's types.
#pragma once
#include <array>
#include <compare>
#include <memory>
#include <type_traits>
#include <utility>

#include "formats/structured_binary_value.h"

namespace databuild::runtime {

struct Vec2 {
  float x = 0, y = 0;
};
struct Vec3 {
  float x = 0, y = 0, z = 0;
};
struct Vec4 {
  float x = 0, y = 0, z = 0, w = 0;
};
struct Quat {
  float x = 0, y = 0, z = 0, w = 1;
};
struct Color {
  float r = 1, g = 1, b = 1, a = 1;
};
struct Mat3 {
  std::array<float, 9> by_columns{1, 0, 0, 0, 1, 0, 0, 0, 1};
};
struct Mat4 {
  std::array<float, 16> by_columns{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
};

/// A `ref` or a `weakref`. 0 is null.
struct Ref {
  uint64_t guid = 0;

  explicit operator bool() const { return guid != 0; }
  auto operator<=>(const Ref&) const = default;
};

template <typename T, typename... Choices>
concept OneOf = (std::is_same_v<T, Choices> || ...);
template <typename T>
concept VectorType = OneOf<T, Vec2, Vec3, Vec4, Quat, Color, Mat3, Mat4>;
/// The types whose bytes in a file are their bytes in memory.
template <typename T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T> || VectorType<T> || OneOf<T, Ref>;

template <typename... T>
struct TypeList {};

/// Generated for each class and union: kLayout, kIndex, kSize, Variants and Append.
template <typename T>
struct Declared;

inline bool DerivesFrom(const binary::Layout& layout, uint32_t declaration, uint32_t base) {
  while (declaration != base && declaration != binary::kNone) {
    declaration = layout.declarations[declaration].base;
  }
  return declaration == base;
}

/// An optional class or union. It is on the heap, so that a class can hold one of its own kind.
template <typename T>
class Box {
 public:
  Box() = default;
  Box(const Box& other) : held_(other ? std::make_unique<T>(*other) : nullptr) {}
  Box(Box&&) noexcept = default;
  Box& operator=(Box other) noexcept {
    held_ = std::move(other.held_);
    return *this;
  }

  template <typename... Arguments>
  T& emplace(Arguments&&... arguments) {
    return *(held_ = std::make_unique<T>(std::forward<Arguments>(arguments)...));
  }
  void reset() { held_.reset(); }

  explicit operator bool() const { return held_ != nullptr; }
  T& operator*() { return *held_; }
  const T& operator*() const { return *held_; }
  T* operator->() { return held_.get(); }
  const T* operator->() const { return held_.get(); }

 private:
  std::unique_ptr<T> held_;
};

/// A `Base` or any class derived from it. Copies are deep. Once moved from, it must be assigned.
template <typename Base>
class Polymorphic {
 public:
  Polymorphic() { Emplace<Base>(); }
  explicit Polymorphic(const binary::Value& value) {
    EmplaceNamed(value, typename Declared<Base>::Variants{});
  }
  Polymorphic(const Polymorphic& other) : held_(other.held_->Clone()) {}
  Polymorphic(Polymorphic&&) noexcept = default;
  Polymorphic& operator=(Polymorphic other) noexcept {
    held_ = std::move(other.held_);
    return *this;
  }

  template <typename Derived>
  Derived& Emplace(Derived value = Derived()) {
    held_ = std::make_unique<Holder<Derived>>(std::move(value));
    return static_cast<Derived&>(held_->Get());
  }

  /// Null unless it is a `Derived`, or derives from that.
  template <typename Derived>
  Derived* As() {
    const bool is = DerivesFrom(Declared<Base>::kLayout, held_->Index(), Declared<Derived>::kIndex);
    return is ? static_cast<Derived*>(&held_->Get()) : nullptr;
  }
  template <typename Derived>
  const Derived* As() const {
    return const_cast<Polymorphic*>(this)->As<Derived>();
  }
  Base* operator->() { return &held_->Get(); }
  const Base* operator->() const { return &held_->Get(); }

  void AppendTo(binary::Value& out) const { held_->AppendTo(out); }

 private:
  struct AnyHolder {
    virtual ~AnyHolder() = default;
    virtual std::unique_ptr<AnyHolder> Clone() const = 0;
    virtual Base& Get() = 0;
    virtual uint32_t Index() const = 0;
    virtual void AppendTo(binary::Value& out) const = 0;
  };

  template <typename Derived>
  struct Holder final : AnyHolder {
    explicit Holder(Derived from) : value(std::move(from)) {}
    std::unique_ptr<AnyHolder> Clone() const override { return std::make_unique<Holder>(value); }
    Base& Get() override { return value; }
    uint32_t Index() const override { return Declared<Derived>::kIndex; }
    void AppendTo(binary::Value& out) const override { Declared<Derived>::Append(value, out); }

    Derived value;
  };

  template <typename... Variant>
  void EmplaceNamed(const binary::Value& value, TypeList<Variant...>) {
    ((value.bits == Declared<Variant>::kIndex ? void(Emplace(Variant(value))) : void()), ...);
  }

  std::unique_ptr<AnyHolder> held_;
};

template <typename T>
struct Declared<Polymorphic<T>> : Declared<T> {
  static void Append(const Polymorphic<T>& from, binary::Value& out) { from.AppendTo(out); }
};

}  // namespace databuild::runtime
