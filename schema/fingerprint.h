#pragma once
#include <string>
#include <vector>

#include "schema/schema.h"

namespace databuild::schema {

/// What is reachable from some asset types.
struct Fingerprint {
  /// Of layouts, names, defaults, checks and owners. Descriptions, positions, the order of
  /// declarations and unrelated types are not in it.
  std::string hash;
  bool has_server_fields = false;
};

/// With `with_dependencies`, the hash also covers the declared types that `type` dependson.
Fingerprint TakeFingerprint(const Schema& schema, const AssetType& type,
                            bool with_dependencies = false);

}  // namespace databuild::schema
