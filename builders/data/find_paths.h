#pragma once
#include <memory>
#include <vector>

#include "schema/schema.h"

namespace databuild {

struct PathUse {
  const Json* path = nullptr;
  /// A ref or weakref.
  const schema::Type* type = nullptr;
  /// False when the classes that could stand here disagree about what the string is. There is then
  /// one use for each kind of reference that it could be.
  bool certain = true;
  /// Holds `path`, if that lay in a packed list.
  std::shared_ptr<const Json> unpacked;
};

/// The references in one file's fields, in the order written. An object without `$type` may get its
/// class from a base, so it is read as every class that it could be. Mistakes are passed over.
std::vector<PathUse> FindPaths(const schema::Schema& schema, const schema::AssetType& type,
                               const Json& fields);

}  // namespace databuild
