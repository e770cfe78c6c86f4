#pragma once
#include <string>

#include "core/digest.h"

namespace databuild {

/// `blobs/XX/SHA256`: where a blob lies in a source, and in a game's archive.
inline std::string BlobPath(const Digest& digest) {
  const std::string hex = digest.Hex();
  return "blobs/" + hex.substr(0, 2) + "/" + hex;
}

}  // namespace databuild
