#pragma once
#include <vector>

#include "core/bytes.h"
#include "core/fields.h"
#include "core/guid.h"

namespace databuild {

/// What Builder::Flatten gives, encoded.
struct FlattenOutput {
  /// Those of the flattened file.
  Bytes bytes;
  /// Sorted. Of all the links of the chain, that file keeps those that lead to these.
  std::vector<Guid> named;

  DATABUILD_FIELDS(bytes, named)
};

}  // namespace databuild
