#include "databuild/serve/page/forms/field_editor.h"

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/text.h"
#include "databuild/project/read_only.h"
#include "databuild/serve/page/forms/edit_check.h"
#include "databuild/source/asset_filter.h"
#include "databuild/workspace/workflow/local_api.h"
#include "formats/json_edit.h"

namespace databuild::serve {
namespace {

constexpr size_t kMostFields = 200;
constexpr size_t kMostSteps = 200;
constexpr size_t kMostKeptBytes = size_t{256} << 20;

// Where the asset's file is, or in a workspace would be.
Result<std::string> OnDisk(const LiveProject& live, const std::string& path) {
  const Diagnostic refused =
      Error(codes::kBadPath, "this is not a structured asset inside the assets folder",
            "name its JSON file, from the assets folder")
          .In(path);
  if (path.find('\0') != path.npos || ResolveName("", path) != path ||
      !FieldEditor::Takes(live, path))
    return refused;
  const AssetFilter filter(live.project(), live.options.graph.other_folders);
  if (filter.SkipsFolderOrAbove(FolderOf(path)) || filter.SkipsFile(path)) return refused;
  const std::string& assets = live.project().assets_folder;
  const std::string named = JoinPath(assets, path);
  const std::optional<std::string> real = RealPath(named);
  if (real && !IsWithin(*real, RealPath(assets).value_or(assets))) return refused;
  if (live.binding) return named;
  if (!real || !IsFile(*real))
    return Error(codes::kNoSuchAsset, "there is no such file", "check the path").In(path);
  return *real;
}

Result<Json> CallWorkspace(const LiveProject& live, const std::string& method, const Json& params) {
  // Only `move` and `uses` need a build's workspace.
  return LocalApi(*live.binding, nullptr).Call(method, params);
}

Result<Bytes> ReadSource(const LiveProject& live, const std::string& file) {
  if (!live.binding) return ReadFile(file);
  DB_ASSIGN(const Json read, CallWorkspace(live, "read", Json::Object().Add("path", file)));
  return read["text"].is_string() ? read["text"].text : FromHex(read["hex"].text).value_or("");
}

struct FieldList {
  void Visit(const Json& value) {
    if (!field.empty() && total++ >= skip && rows.items.size() < kMostFields) {
      constexpr const char* kKinds[] = {"null", "bool", "number", "string", "array", "object"};
      Json row = Json::Object().Add("field", Json::Array(field));
      row.Add("kind", kKinds[static_cast<int>(value.kind)]).Add("in_array", in_array);
      if (value.is_array() || value.is_object()) {
        row.Add("length", value.items.size() + value.members.size());
      } else {
        row.Add("text", value.is_string() ? value.text : WriteJson(value));
      }
      rows.Push(std::move(row));
    }
    for (size_t i = 0; i < value.items.size(); ++i) Enter(std::to_string(i), value.items[i], true);
    for (const JsonMember& member : value.members) Enter(member.key, member.value, false);
  }
  void Enter(const std::string& key, const Json& value, bool is_item) {
    field.push_back(key);
    in_array = is_item;
    Visit(value);
    field.pop_back();
  }

  size_t skip = 0;
  size_t total = 0;
  bool in_array = false;
  std::vector<std::string> field;
  Json rows = Json::Array();
};

Json Edited(const std::string& path) {
  return Json::Object().Add("paths", Json::Array().Push(path));
}

}  // namespace

bool FieldEditor::Takes(const LiveProject& live, const std::string& path) {
  if (!AsciiLower(path).ends_with(".json")) return false;
  const Classifier& classifier = live.open->classifier();
  const TypeId type = classifier.Classify(path, classifier.Identify(path), "").type;
  return type == kMaterialType || type == kPackageType || type >= kFirstDeclaredType;
}

Result<Json> FieldEditor::Read(const LiveProject& live, const std::string& path, size_t skip) {
  DB_ASSIGN(const std::string file, OnDisk(live, path));
  DB_ASSIGN(const Bytes bytes, ReadSource(live, file));
  const Result<Json> parsed = ParseJson(bytes);
  if (!parsed.ok()) return parsed.error().In(path);
  FieldList list{skip};
  list.Visit(*parsed);
  Json json = Json::Object().Add("digest", Sha256(bytes).Hex()).Add("total", list.total);
  return std::move(json.Add("fields", std::move(list.rows)));
}

Result<Json> FieldEditor::Set(const LiveProject& live, const Json& request) {
  const std::string& path = request["path"].text;
  DB_ASSIGN(const std::string file, OnDisk(live, path));
  std::vector<std::string> field;
  for (const Json& key : request["field"].items) field.push_back(key.text);
  if (field.empty() || !request["if_digest"].is_string())
    return Error(codes::kUsage, "an edit needs a `field` and an `if_digest`", "give both");
  std::optional<Json> value;
  if (const Json* text = request.Find("json")) {
    DB_ASSIGN(value, ParseJson(text->text));
  }

  const std::lock_guard lock(mutex_);
  DB_ASSIGN(Bytes before, ReadSource(live, file));
  if (Sha256(before).Hex() != request["if_digest"].text)
    return Error(codes::kStale, "it has changed since it was read", "make the edit again").In(path);
  const Result<Bytes> after =
      SetJsonField(before, field, value ? std::optional(WriteJson(*value)) : std::nullopt);
  if (!after.ok()) return after.error().In(path);
  DB_TRY(CheckEdit(live, path, before, *after, [&](const std::string& base) -> Result<Bytes> {
    DB_ASSIGN(const std::string base_file, OnDisk(live, base));
    return ReadSource(live, base_file);
  }));
  if (live.binding) {
    Json params = Json::Object().Add("path", file).Add("field", Json::Array(field));
    if (value) params.Add("value", *value);
    return CallWorkspace(live, "set", params.Add("if_digest", request["if_digest"]));
  }
  if (*after == before) return Edited(path);
  DB_TRY(MakeWritable(live.project(), {file}));
  DB_TRY(WriteFile(file, *after));
  undone_.clear();
  done_.push_back({path, Sha256(*after), std::move(before)});
  size_t kept = 0;
  for (const Step& step : done_) kept += step.replaced.size();
  while (done_.size() > kMostSteps || (done_.size() > 1 && kept > kMostKeptBytes)) {
    kept -= done_.front().replaced.size();
    done_.pop_front();
  }
  return Edited(path);
}

Result<Json> FieldEditor::Travel(const LiveProject& live, const std::string& verb,
                                 std::deque<Step>& from, std::deque<Step>& to) {
  const std::lock_guard lock(mutex_);
  if (live.binding) return CallWorkspace(live, verb, Json::Object());
  if (from.empty()) return Error(codes::kNothingToDo, "there is nothing to " + verb, "");
  const std::string path = from.back().path;
  const Result<std::string> file = OnDisk(live, path);
  Result<Bytes> now = file.ok() ? ReadFile(*file) : file.error();
  if (!now.ok() || Sha256(*now) != from.back().written) {
    // They can never apply, and would bar the way to other files' steps.
    std::erase_if(from, [&](const Step& step) { return step.path == path; });
    return Error(codes::kStale, "something else has changed it since, so there is no " + verb,
                 "make the change by hand")
        .In(path);
  }
  DB_TRY(MakeWritable(live.project(), {*file}));
  DB_TRY(WriteFile(*file, from.back().replaced));
  to.push_back({path, Sha256(from.back().replaced), *std::move(now)});
  from.pop_back();
  return Edited(path);
}

}  // namespace databuild::serve
