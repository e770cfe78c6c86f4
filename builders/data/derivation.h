#pragma once
#include "builders/data/instance.h"
#include "builders/derived_builder.h"

namespace databuild {

/// A derived builder's options go among the generic builder's under this prefix.
inline constexpr std::string_view kDerivedOptionPrefix = "derived.";

/// Has `builder` transform a valid instance. What it reports and measures goes to `output`.
void RunDerivation(const DerivedBuilder& builder, const schema::Schema& schema,
                   const schema::AssetType& type, const Job& job, Instance& instance,
                   CompileOutput& output);

}  // namespace databuild
