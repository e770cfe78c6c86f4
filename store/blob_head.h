#pragma once
#include "store/blob_store.h"

namespace databuild {

/// As much as Builder::Estimate and Builder::Recognizes are given.
inline constexpr size_t kHeadSize = 65536;

/// The first bytes, unchecked, or nothing. The rest is not read.
inline Bytes HeadOf(const ByteSource& source) {
  Bytes head;
  static_cast<void>(source([&](ByteView piece) -> Status {
    head = piece.substr(0, kHeadSize);
    return Error(codes::kEnough, "", "");
  }));
  return head;
}

}  // namespace databuild
