#pragma once
#include <cstdint>
#include <utility>

namespace databuild {

/// A descriptor or a HANDLE, closed with this object.
class Handle {
 public:
  Handle() = default;
  explicit Handle(intptr_t value) : value_(value) {}
  Handle(Handle&& other) noexcept : value_(std::exchange(other.value_, -1)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~Handle();

  bool is_open() const { return value_ != -1; }
  /// Windows, too, keeps its handles within 32 bits.
  int get() const { return static_cast<int>(value_); }

 private:
  intptr_t value_ = -1;
};

}  // namespace databuild
