#pragma once
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "core/diagnostic.h"

namespace databuild {

/// Success, or the diagnostic that says why not. `return {};` is success.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(Diagnostic error);
  Status(const Status& other);
  Status(Status&& other) noexcept = default;
  Status& operator=(Status other) noexcept;
  ~Status() {
    if (error_ != nullptr) Release();
  }

  bool ok() const { return error_ == nullptr; }
  const Diagnostic& error() const { return *error_; }

 private:
  void Release();

  std::unique_ptr<Diagnostic> error_;
};

/// A value, or the diagnostic that says why there is none.
template <typename T>
class [[nodiscard]] Result {
 public:
  template <typename U = T, typename = std::enable_if_t<std::is_convertible_v<U&&, T> &&
                                                        !std::is_same_v<std::decay_t<U>, Result>>>
  Result(U&& value) : value_(std::in_place, std::forward<U>(value)) {}  // NOLINT(bugprone-forw*)
  Result(Diagnostic error) : status_(std::move(error)) {}

  bool ok() const { return status_.ok(); }
  const Diagnostic& error() const { return status_.error(); }

  T& operator*() & { return *value_; }
  const T& operator*() const& { return *value_; }
  T&& operator*() && { return std::move(*value_); }
  T* operator->() { return &*value_; }
  const T* operator->() const { return &*value_; }

 private:
  std::optional<T> value_;
  Status status_;
};

}  // namespace databuild

#define DATABUILD_PASTE_INNER(a, b) a##b
#define DATABUILD_PASTE(a, b) DATABUILD_PASTE_INNER(a, b)

/// Returns the error of a Status or Result from the enclosing function.
#define DB_TRY(...)                                                           \
  do {                                                                        \
    if (const auto& tried = (__VA_ARGS__); !tried.ok()) return tried.error(); \
  } while (false)

/// `DB_ASSIGN(auto text, ReadFile(path));` takes a Result's value, or returns its error.
#define DB_ASSIGN(target, ...) \
  DB_ASSIGN_VIA(DATABUILD_PASTE(result_, __COUNTER__), target, __VA_ARGS__)
#define DB_ASSIGN_VIA(result, target, ...) \
  auto result = (__VA_ARGS__);             \
  if (!result.ok()) return result.error(); \
  target = *std::move(result)
