#pragma once
#include <random>
#include <stdexcept>

#include "schema/binary_codec.h"

namespace databuild::testing {

template <typename T>
T Must(Result<T> result) {
  if (!result.ok()) throw std::runtime_error(Format(result.error()));
  return *std::move(result);
}

/// A schema, and the codec of one of its asset types.
struct Compiled {
  explicit Compiled(const std::string& ddl, std::string_view asset_name = "Thing");

  /// Fields that `json` lacks have their defaults.
  Bytes Encode(std::string_view json, schema::Sections sections = {}) const;
  /// On one line.
  std::string Decode(ByteView bytes) const;

  schema::Schema schema;
  const schema::AssetType& asset;
  schema::BinaryCodec codec;
};

/// Declares the asset type Thing.
std::string RandomSchema(std::mt19937_64& random);
/// Canonical.
Json RandomValue(const Compiled& compiled, std::mt19937_64& random);
/// Changes one to four bytes, but never the length.
Bytes Mutate(Bytes bytes, std::mt19937_64& random);

}  // namespace databuild::testing
