// Finding and changing values in a glTF document.
#pragma once
#include <string_view>
#include <vector>

#include "core/json.h"

namespace databuild::model {

/// The values at a path such as "meshes/*/primitives/*", where `*` is every item or member.
/// The pointers last until a container on the path gains or loses an entry.
std::vector<Json*> Select(Json& root, std::string_view path);
std::vector<const Json*> Select(const Json& root, std::string_view path);

/// The member, added as `initial` if it is absent. `object` must be an object.
Json& Member(Json& object, std::string_view key, Json initial = {});
void Erase(Json& object, std::string_view key);
/// Adds to the array `key`, made if needed, and returns the item's index.
size_t Append(Json& object, std::string_view key, Json item);

/// For a value that has been checked to be an index.
inline size_t IndexOf(const Json& value) { return value.AsUint().value_or(0); }

}  // namespace databuild::model
