#pragma once
#include <string>
#include <vector>

#include "schema/value_reader.h"

namespace databuild::schema {

/// Holds a value that ReadValue made to @range, @length and @required, at every depth. Returns the
/// strings of its @secret fields. A fault in a default is placed at the nearest written value.
std::vector<std::string> CheckValue(const Schema& schema, const Field& field, const Json& value,
                                    std::vector<ValueFault>& faults);

/// Holds a field's declared default to the field's own @range and @length.
void CheckDefault(const Schema& schema, const Field& field, std::vector<ValueFault>& faults);

/// Exact for whole numbers of any size that a field can hold.
bool IsLessThan(const Json& left, const Json& right);

}  // namespace databuild::schema
