#include "formats/package_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/date.h"
#include "core/glob.h"
#include "core/text.h"

namespace databuild {
namespace {

Diagnostic BadValue(const JsonMember& member, const Json& value, std::string_view wanted) {
  return Error(codes::kPackageValue,
               fmt::format("'{}' cannot hold {}", member.key,
                           value.is_string() ? WriteJson(value) : value.KindName()),
               fmt::format("write {}", wanted), value.at);
}

Status ReadList(const JsonMember& member, std::vector<Json>& out) {
  if (!member.value.is_array()) return BadValue(member, member.value, "an array of strings");
  for (const Json& item : member.value.items) {
    if (!item.is_string() || Trim(item.text).empty())
      return BadValue(member, item, "strings that are not empty");
    if (const Result<Glob> glob = Glob::Parse(item.text); !glob.ok())
      return glob.error().At(item.at);
  }
  out = member.value.items;
  return {};
}

Status ReadText(const JsonMember& member, Status (*check)(std::string_view), std::string& out) {
  if (!member.value.is_string()) return BadValue(member, member.value, "a string");
  if (const Status checked = check(member.value.text); !checked.ok())
    return checked.error().At(member.value.at);
  out = member.value.text;
  return {};
}

Status ReadMember(const JsonMember& member, PackageFile& file) {
  if (member.key == "roots") return ReadList(member, file.roots);
  if (member.key == "private") return ReadList(member, file.private_patterns);
  if (member.key == "secrets") return ReadList(member, file.secrets);
  if (member.key == "allow") return ReadList(member, file.allow);
  if (member.key == "ships") return ReadText(member, CheckDate, file.ships);
  if (member.key == "key") return ReadText(member, CheckKeyName, file.key);
  if (member.key == "$schema") return {};
  if (member.key == "$stage") {
    file.stage = ParseEnvironment(member.value.text);
    return file.stage ? Status()
                      : BadValue(member, member.value, "development, future or shipping");
  }
  return Error(
      codes::kPackageKey, fmt::format("a package has no '{}'", member.key),
      SuggestName(member.key, {"roots", "ships", "key", "private", "secrets", "allow", "$stage"}),
      member.at);
}

}  // namespace

Status CheckKeyName(std::string_view name) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
  };
  if (!name.empty() && name.size() <= 64 && name[0] != '.' && std::ranges::all_of(name, plain))
    return {};
  return Error(codes::kPackageValue, fmt::format("'{:.70}' cannot be a key's name", name),
               "use up to 64 letters, digits, _, - and .");
}

Result<PackageFile> ReadPackageFile(ByteView bytes) {
  DB_ASSIGN(const Json json, ParseJson(bytes));
  PackageFile file;
  for (const JsonMember& member : json.members) DB_TRY(ReadMember(member, file));
  if (json.Find("roots") != nullptr) return file;
  return Error(codes::kPackageKey, "a package needs 'roots'", R"(write {"roots": ["/heroes/**"]})",
               json.at);
}

Bytes WritePackageFile(const PackageFile& file) {
  const auto list = [](const std::vector<Json>& items) {
    Json array = Json::Array();
    array.items = items;
    return array;
  };
  Json json =
      Json::Object().Add("roots", list(file.roots)).Add("private", list(file.private_patterns));
  json.Add("secrets", list(file.secrets)).Add("allow", list(file.allow));
  if (!file.ships.empty()) json.Add("ships", file.ships);
  if (!file.key.empty()) json.Add("key", file.key);
  return WriteJson(json);
}

}  // namespace databuild
