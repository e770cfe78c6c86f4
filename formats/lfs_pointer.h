#pragma once
#include "core/bytes.h"

namespace databuild {

inline constexpr size_t kLargestLfsPointer = 1024;

/// What Git LFS leaves in place of a file that it has not fetched.
inline bool IsLfsPointer(ByteView file) {
  return file.size() <= kLargestLfsPointer && file.starts_with("version https://git-lfs");
}

}  // namespace databuild
