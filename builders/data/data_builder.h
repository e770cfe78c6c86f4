#pragma once
#include <memory>

#include "builders/builder.h"
#include "builders/derived_builder.h"
#include "schema/schema.h"

namespace databuild {

/// A derived builder, and the digest of the plug-in that holds it.
struct Derivation {
  std::unique_ptr<DerivedBuilder> builder;
  std::string digest;
};

/// The generic builder of one of the schema's asset types, with the derivation if it has a builder.
/// It is made at every start of the program, for every type, so it must be cheap.
std::unique_ptr<Builder> MakeDataBuilder(std::shared_ptr<const schema::Schema> schema,
                                         const schema::AssetType& type, Derivation derivation = {});

}  // namespace databuild
