#pragma once
#include <chrono>
#include <functional>
#include <optional>
#include <span>

#include "core/bytes.h"
#include "core/platform/handle.h"
#include "core/result.h"

namespace databuild {

/// This process's end of a stream to another. A write that has no reader fails, and no more.
class Pipe {
 public:
  enum class Way : uint8_t { kFromChild, kToChild, kBoth };

  /// Sets `theirs` to the end to start the child with.
  static Result<Pipe> Open(Way way, Handle& theirs);
  /// The child's end of Way::kBoth, which was its standard input.
  static Pipe ToParent();

  Pipe() = default;

  /// How much came within `timeout`, or before `other` could be read. Nullopt at the end.
  std::optional<size_t> Read(std::span<char> buffer, std::chrono::milliseconds timeout,
                             const Handle* other = nullptr) const;
  /// Asks `keep_waiting` while the pipe is full. After a failure it is of no use.
  bool Write(ByteView bytes, const std::function<bool()>& keep_waiting) const;

 private:
  explicit Pipe(Handle handle) : handle_(std::move(handle)) {}

  Handle handle_;
};

}  // namespace databuild
