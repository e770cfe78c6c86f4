#pragma once
#include <string>
#include <vector>

#include "core/digest.h"
#include "core/rare.h"
#include "core/result.h"

namespace databuild {

/// One row of the source table.
struct SourceFile {
  /// As it is spelled on the disk, from the assets folder.
  std::string path;
  Digest digest;
  uint64_t size = 0;
  /// Git LFS has not fetched the file. The digest and size are those of the real one.
  bool is_pointer = false;
  /// The text of its sidecar, or empty.
  Rare<std::string> sidecar;
  /// Why it or its sidecar could not be read, or empty.
  Rare<std::string> read_error;

  bool operator==(const SourceFile&) const = default;
  DATABUILD_FIELDS(path, digest, size, is_pointer, sidecar, read_error)
};

/// What a pull found, compared with the one before.
struct SourceChanges {
  /// New or different, in path order.
  std::vector<SourceFile> changed;
  std::vector<std::string> removed;
  /// About links and folders. All of them are found again by every pull.
  std::vector<Diagnostic> diagnostics;
};

}  // namespace databuild
