#include "databuild/compile/first_difference.h"

#include <fmt/core.h>

#include <algorithm>

#include "schema/binary_codec.h"

namespace databuild {
namespace {

// The steps to the first value that differs, each with its "." or "[".
std::optional<std::string> PathToDifference(const Json& a, const Json& b) {
  for (const JsonMember& member : a.members) {
    if (const auto below = PathToDifference(member.value, b[member.key]))
      return "." + member.key + *below;
  }
  for (size_t i = 0; i < std::min(a.items.size(), b.items.size()); ++i) {
    if (const auto below = PathToDifference(a.items[i], b.items[i]))
      return fmt::format("[{}]{}", i, *below);
  }
  const bool same = a.kind == b.kind && a.text == b.text && a.boolean == b.boolean &&
                    a.items.size() == b.items.size() && a.members.size() == b.members.size();
  return same ? std::nullopt : std::optional<std::string>("");
}

}  // namespace

std::string FirstDifference(const schema::Schema& types, TypeId type, ByteView a, ByteView b) {
  if (a == b) return "its references or facts";
  std::string byte = fmt::format(
      "byte {}", std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin());
  const auto declared = std::ranges::find(types.assets, type, &schema::AssetType::id);
  if (declared == types.assets.end()) return byte;
  const schema::BinaryCodec codec(types, *declared);
  const Result<Json> first = codec.Decode(a);
  const Result<Json> second = codec.Decode(b);
  const std::string field =
      first.ok() && second.ok() ? PathToDifference(*first, *second).value_or("") : "";
  return field.empty() ? byte : fmt::format("field {} ({})", field.substr(1), byte);
}

}  // namespace databuild
