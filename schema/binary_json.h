// Between canonical JSON and the values that Structured Binary is written from.
#pragma once
#include "schema/binary_layout.h"

namespace databuild::schema {

/// A field that `json` lacks gets its default. A reference's `source` is its Json.
Result<binary::Value> FromJson(const BinaryLayout& layout, uint32_t type, const Json& json);

/// Leaves out the fields of sections that are not among `sections`.
Result<Json> ToJson(const binary::Layout& layout, uint32_t type, const binary::Value& value,
                    uint8_t sections);

Diagnostic PastLimit(Position at);

}  // namespace databuild::schema
