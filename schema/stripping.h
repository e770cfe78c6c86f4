// Which fields a configuration keeps.
#pragma once
#include <functional>

#include "core/configuration.h"
#include "schema/binary_codec.h"

namespace databuild::schema {

Sections SectionsFor(const Target& target, Environment environment);
bool Keeps(const Sections& sections, const Field& field);

/// Null for a type that no schema declares.
const AssetType* FindAssetType(const Schema& schema, TypeId type);
/// Whether an instance can hold a field that `wanted` accepts.
bool ReachesField(const Schema& schema, const AssetType& type,
                  const std::function<bool(const Field&)>& wanted);

/// With no word of the fields that are not kept, or of the types that only they use, and with no
/// descriptions. Data that has just these sections has the same layout under both.
Schema Stripped(Schema schema, const Sections& sections);

}  // namespace databuild::schema
