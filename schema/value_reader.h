// Turns values as people write them into canonical ones. A value starts as its type's default, and
// each layer (a declared default, a base, the instance) is read over it in turn.
#pragma once
#include <functional>
#include <string>
#include <vector>

#include "core/packed_json.h"
#include "schema/schema.h"

namespace databuild::schema {

/// Which layer wrote a canonical value. It is kept in Json::offset, which has no other use there.
using Origin = uint32_t;
inline constexpr Origin kUnwritten = 0;
inline constexpr Origin kDeclaredDefault = 1;
/// An instance's own file. Its base is one more, and so on.
inline constexpr Origin kOwnFile = 2;

inline Origin OriginOf(const Json& canonical) { return canonical.offset; }

struct ValueFault {
  /// Its position is in the layer that `origin` names.
  Diagnostic diagnostic;
  Origin origin = kUnwritten;
};

/// Reading and checking stop adding faults at this many.
inline constexpr size_t kMaxValueFaults = 100;

struct ValueLayer {
  Origin origin = kOwnFile;
  /// For a value that was canonical before it was edited: its parts keep the origins they have.
  bool keeps_origins = false;
  /// The GUID that a string stands for in a reference of the given type.
  std::function<Result<Guid>(const Type&, const std::string&)> resolve;
  /// For a schema that is still being compiled: called before a class's or union's defaults are
  /// read. False when they cannot be had.
  std::function<bool(const Type&)> prepare;
  /// Of the arrays, sets and maps that it reads. The members of a class or a union are never
  /// packed.
  JsonPacking packing = JsonPacking::kNone;
};

/// Canonical. The defaults of a class or union must have been filled in.
Json DefaultValue(const Schema& schema, const Type& type);

/// Reads `written` over `value`, which is canonical and stays so whatever is wrong with `written`.
/// Either may be packed. `field` names the value in faults.
void ReadValue(const Schema& schema, const Field& field, const Json& written,
               const ValueLayer& layer, Json& value, std::vector<ValueFault>& faults);

}  // namespace databuild::schema
