#include "builders/data/instance_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "builders/data/find_paths.h"
#include "builders/rename_index.h"
#include "core/text.h"
#include "core/text_file.h"
#include "schema/msgpack.h"

namespace databuild {
namespace {

bool IsMsgpack(std::string_view suffix) { return suffix.ends_with("msgpack"); }

Result<Json> ParseObject(ByteView bytes, std::string_view suffix,
                         JsonPacking packing = JsonPacking::kNone) {
  Result<Json> root =
      IsMsgpack(suffix) ? schema::ParseMsgpack(bytes, packing) : ParseJson(bytes, packing);
  if (!root.ok() || root->is_object()) return root;
  return Error(codes::kDataType,
               fmt::format("an instance must be an object, not {}", root->KindName()),
               R"(write it as {"field": value})", root->at);
}

Result<Environment> ReadStage(const Json& value) {
  if (const std::optional<Environment> stage = ParseEnvironment(value.text)) return *stage;
  return Error(
      codes::kDataStage,
      fmt::format("{} is not a stage", value.is_string() ? WriteJson(value) : value.KindName()),
      SuggestName(value.text, {kEnvironmentNames.begin(), kEnvironmentNames.end()}), value.at);
}

void AddRequests(const PathUse& use, const schema::AssetType& type, bool derived,
                 std::vector<Request>& requests) {
  const bool weak = use.type->kind == schema::Kind::kWeakRef;
  const Json& path = *use.path;
  requests.push_back({.kind = weak ? LinkKind::kWeakReference : LinkKind::kReference,
                      .name = path.text,
                      .at = path.at,
                      .if_missing = weak || !use.certain ? IfMissing::kIgnore : IfMissing::kFail,
                      .type = use.certain ? use.type->asset : ""});
  if (std::ranges::find(type.depends_on, use.type->asset) == type.depends_on.end()) return;
  // The reference already reports a target that is missing or of the wrong type.
  requests.push_back({.kind = LinkKind::kDependency,
                      .name = path.text,
                      .at = path.at,
                      .if_missing = IfMissing::kIgnore,
                      .needs_bytes = derived});
}

}  // namespace

Result<InstanceFile> ReadInstanceFile(ByteView bytes, std::string_view suffix) {
  InstanceFile file;
  DB_ASSIGN(file.fields, ParseObject(bytes, suffix, PackingFor(bytes)));
  UnpackChildren(file.fields);
  if (const Json* base = file.fields.Find("$base")) {
    if (!base->is_string() || base->text.empty()) {
      return Error(codes::kDataType, "$base must be a path", "name another instance, or remove it",
                   base->at);
    }
    file.base = *base;
  }
  if (const Json* stage = file.fields.Find("$stage")) {
    DB_ASSIGN(file.stage, ReadStage(*stage));
  }
  std::erase_if(file.fields.members, [](const JsonMember& member) {
    return member.key.starts_with('$') &&
           (member.key == "$base" || member.key == "$stage" || member.key == "$schema");
  });
  return file;
}

Result<ScanOutput> ScanInstance(const schema::Schema& schema, const schema::AssetType& type,
                                const ScanInput& input, bool derived) {
  DB_ASSIGN(const InstanceFile file, ReadInstanceFile(input.bytes, input.suffix));
  ScanOutput output{.stage = file.stage};
  const std::vector<PathUse> uses = FindPaths(schema, type, file.fields);
  output.requests.reserve(uses.size() * (type.depends_on.empty() ? 1 : 2) + 1);
  if (file.base.is_string()) {
    output.requests.push_back({.kind = LinkKind::kDependency,
                               .name = file.base.text,
                               .at = file.base.at,
                               .type = type.short_name});
  }
  for (const PathUse& use : uses) AddRequests(use, type, derived, output.requests);
  return output;
}

Result<Bytes> RewriteInstance(const schema::Schema& schema, const schema::AssetType& type,
                              const ScanInput& input, const std::vector<Rename>& renames) {
  DB_ASSIGN(Json root, ParseObject(input.bytes, input.suffix));
  std::vector<const Json*> paths = {&root["$base"]};
  for (const PathUse& use : FindPaths(schema, type, root)) {
    if (paths.back() != use.path) paths.push_back(use.path);
  }
  const RenameIndex index(renames);
  std::vector<TextEdit> edits;
  for (const Json* path : paths) {
    const Rename* rename = index.Find(path->text);
    if (!path->is_string() || rename == nullptr) continue;
    edits.push_back({path->offset, path->length, WriteJson(rename->to)});
    // It lies in `root`, which is ours to change.
    const_cast<Json*>(path)->text = rename->to;
  }
  if (edits.empty()) return input.bytes;
  if (IsMsgpack(input.suffix)) return schema::WriteMsgpack(root);
  return EditText(input.bytes, std::move(edits));
}

}  // namespace databuild
