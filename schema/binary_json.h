// Between canonical JSON and the values that Structured Binary is written from.
#pragma once
#include "schema/binary_codec.h"
#include "schema/binary_layout.h"

namespace databuild::schema {

/// A field that `json` lacks gets its default. It must not be packed.
Result<binary::Value> FromJson(const BinaryLayout& layout, uint32_t type, const Json& json);

/// The same for a whole file, whose packed lists are written an element at a time.
Result<EncodedAsset> WriteBinary(const BinaryLayout& layout, const binary::Root& root,
                                 const Json& json, uint8_t sections);

/// Leaves out the fields of sections that are not among `sections`.
Result<Json> ToJson(const binary::Layout& layout, uint32_t type, const binary::Value& value,
                    uint8_t sections);

Diagnostic PastLimit(Position at);

}  // namespace databuild::schema
