#include "databuild/workspace/workflow/local_methods.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/text.h"
#include "databuild/source/sidecar.h"
#include "databuild/workspace/changes.h"
#include "databuild/workspace/edits.h"
#include "databuild/workspace/pull.h"
#include "formats/json_edit.h"

namespace databuild {
namespace {

constexpr size_t kMostFound = 1000;

Result<std::string> PathOf(Workspace& copy, const Json& params) {
  DB_ASSIGN(const std::string word, TextOf(params, "path"));
  return copy.PathOf(word);
}

Result<Paths> PathsOf(Workspace& copy, const Json& params, bool required) {
  const Json& given = params["paths"];
  if (!required && given.is_null()) return Paths();
  if (!given.is_array() || (required && given.items.empty()) ||
      !std::ranges::all_of(given.items, &Json::is_string))
    return Error(codes::kUsage, "`paths` is a list of strings", "give one");
  Paths words;
  for (const Json& word : given.items) words.push_back(word.text);
  return copy.PathsOf(words);
}

Result<Json> Report(Workspace& copy, const Result<Performed>& performed) {
  DB_TRY(performed);
  Json paths = Json::Array();
  for (const std::string& path : performed->paths) paths.Push(copy.Shown(path));
  return Json::Object()
      .Add("operation", performed->verb)
      .Add("paths", std::move(paths))
      .Add("diagnostics", ToJson(performed->warnings));
}

// `edit` takes the workspace, the paths and the parameters.
template <typename Edit>
LocalMethod OnPaths(Edit edit) {
  return [edit](Workspace& copy, const Json& params) -> Result<Json> {
    DB_ASSIGN(const Paths paths, PathsOf(copy, params, true));
    return Report(copy, edit(copy, paths, params));
  };
}

// `files` holds heads, by path. Local additions that `wanted` accepts join them.
Json View(Workspace& copy, std::map<std::string, Entry> files,
          const std::function<bool(const std::string&)>& wanted) {
  for (const auto& [path, asset] : copy.local()) {
    if (asset.removes()) files.erase(path);
    if (asset.mark == Mark::kAdded && wanted(path)) files.try_emplace(path);
  }
  Json list = Json::Array();
  for (const auto& [path, entry] : files) {
    list.Push(Json::Object()
                  .Add("path", copy.Shown(path))
                  .Add("guid", entry.guid.is_null() ? Json() : Json(entry.guid.ToString()))
                  .Add("commit", entry.commit)
                  .Add("size", entry.content.file.size)
                  .Add("on_disk", IsFile(copy.OnDisk(path))));
  }
  return Json::Object().Add("assets", std::move(list));
}

Result<Json> List(Workspace& copy, const Json& params) {
  DB_ASSIGN(const std::string folder,
            params["path"].is_null() ? copy.Assets() : PathOf(copy, params));
  const bool archived = params["archived"].boolean;
  std::map<std::string, Entry> files;
  for (Entry& entry : copy.HeadsUnder(folder, archived))
    files.emplace_hint(files.end(), std::string(entry.path), std::move(entry));
  Json view = View(copy, std::move(files),
                   [&](const std::string& path) { return !archived && IsWithin(path, folder); });
  if (view["assets"].items.empty() && !archived && !IsFolder(copy.OnDisk(folder)))
    return NoSuchFile(copy, folder);
  return view;
}

Result<Json> Find(Workspace& copy, const Json& params) {
  DB_ASSIGN(const std::string name, TextOf(params, "name"));
  const std::string folded = Fold(name);
  const auto matches = [&](const std::string& path) {
    return Fold(FileNameOf(path)).starts_with(folded);
  };
  Paths paths = copy.snapshot().Named(folded, kMostFound);
  for (const auto& [path, entry] : copy.committed()) {
    if (matches(path)) paths.push_back(path);
  }
  std::map<std::string, Entry> files;
  for (const std::string& path : paths) {
    if (std::optional<Entry> head = copy.Head(path)) files[path] = *std::move(head);
  }
  return View(copy, std::move(files), matches);
}

// PathOf gives a sidecar's asset, which is what the journal knows.
bool NamesSidecar(const Json& params) { return params["path"].text.ends_with(kSidecarSuffix); }

Result<Bytes> ReadNamed(Workspace& copy, const std::string& path, const Json& params) {
  return NamesSidecar(params) ? ReadSidecarView(copy, path) : ReadView(copy, path);
}

Result<Json> WriteNamed(Workspace& copy, const std::string& path, const Json& params,
                        ByteView bytes) {
  return Report(copy, (NamesSidecar(params) ? WriteSidecarView : WriteView)(copy, path, bytes));
}

Result<Json> Read(Workspace& copy, const Json& params) {
  DB_ASSIGN(const std::string path, PathOf(copy, params));
  DB_ASSIGN(const Bytes bytes, ReadNamed(copy, path, params));
  const bool is_text = FindInvalidUtf8(bytes) == Bytes::npos;
  return Json::Object()
      .Add("digest", Sha256(bytes).Hex())
      .Add(is_text ? "text" : "hex", is_text ? bytes : ToHex(bytes));
}

// Keeps two editors from saving over each other.
Status CheckUnchanged(Workspace& copy, const std::string& path, const Json& params) {
  if (params["if_digest"].is_null()) return {};
  DB_ASSIGN(const Bytes bytes, ReadNamed(copy, path, params));
  if (Sha256(bytes).Hex() == params["if_digest"].text) return {};
  return Error(codes::kStale, "it has changed since it was read", "read it again").In(path);
}

Result<Json> Write(Workspace& copy, const Json& params) {
  DB_ASSIGN(const std::string path, PathOf(copy, params));
  const bool is_hex = params.Find("hex") != nullptr;
  DB_ASSIGN(const std::string text, TextOf(params, is_hex ? "hex" : "text"));
  const std::optional<Bytes> bytes = is_hex ? FromHex(text) : text;
  if (!bytes) return Error(codes::kUsage, "`hex` is not pairs of hexadecimal digits", "correct it");
  DB_TRY(CheckUnchanged(copy, path, params));
  return WriteNamed(copy, path, params, *bytes);
}

Result<Json> Set(Workspace& copy, const Json& params) {
  DB_ASSIGN(const std::string path, PathOf(copy, params));
  std::vector<std::string> field;
  for (const Json& key : params["field"].items) field.push_back(key.text);
  if (field.empty())
    return Error(codes::kUsage, "`field` is the list of keys that lead to the value", "give one");
  DB_TRY(CheckUnchanged(copy, path, params));
  DB_ASSIGN(const Bytes before, ReadNamed(copy, path, params));
  const Json* value = params.Find("value");
  const Result<Bytes> after = SetJsonField(
      before, field, value != nullptr ? std::optional(WriteJson(*value)) : std::nullopt);
  return after.ok() ? WriteNamed(copy, path, params, *after) : after.error().In(path);
}

Result<Json> ListChanges(Workspace& copy, const Json& params) {
  DB_ASSIGN(const Paths paths, PathsOf(copy, params, false));
  DB_ASSIGN(const Project project, LoadProject(copy.binding().root));
  DB_ASSIGN(const std::vector<LocalChange> changes, FindChanges(copy, project));
  Json list = Json::Array();
  for (const LocalChange& change : changes) {
    if (!IsChosen(change.path, paths)) continue;
    list.Push(Json::Object()
                  .Add("path", copy.Shown(change.path))
                  .Add("state", NameOf(change.kind))
                  .Add("checked_out", change.checked_out)
                  .Add("stale", change.stale));
  }
  return Json::Object()
      .Add("branch", copy.binding().branch)
      .Add("commit", copy.Pulled().commit)
      .Add("changes", std::move(list));
}

Result<Json> Restore(Workspace& copy, const Json& params) {
  DB_TRY(PullCommits(copy));
  DB_ASSIGN(const std::string path, PathOf(copy, params));
  return Report(copy, RestoreFile(copy, path, params["commit"].AsInt().value_or(0)));
}

Result<Json> Checkout(Workspace& copy, const Json& params) {
  DB_TRY(PullCommits(copy));
  DB_ASSIGN(const Paths paths, PathsOf(copy, params, true));
  return Report(copy, CheckOut(copy, paths));
}

Result<Performed> Add(Workspace& copy, const Paths& paths, const Json&) {
  DB_ASSIGN(const Project project, LoadProject(copy.binding().root));
  return AddFiles(copy, project, paths);
}

Result<Performed> Resolve(Workspace& copy, const Paths& paths, const Json& params) {
  const std::string& keep = params["keep"].text;
  if (!keep.empty() && keep != "ours" && keep != "theirs")
    return Error(codes::kUsage, "`keep` is ours or theirs", "leave it out to merge");
  return ResolveFiles(copy, paths,
                      keep.empty()     ? Resolving::kMerge
                      : keep == "ours" ? Resolving::kOurs
                                       : Resolving::kTheirs);
}

}  // namespace

Result<std::string> TextOf(const Json& params, std::string_view name) {
  if (params[name].is_string()) return params[name].text;
  return Error(codes::kUsage, fmt::format("`{}` must be a string", name), "give one");
}

const std::map<std::string, LocalMethod>& LocalMethods() {
  static const std::map<std::string, LocalMethod> kMethods = {
      {"list", List},
      {"find", Find},
      {"read", Read},
      {"write", Write},
      {"set", Set},
      {"status", ListChanges},
      {"checkout", Checkout},
      {"restore", Restore},
      {"add", OnPaths(Add)},
      {"resolve", OnPaths(Resolve)},
      {"get", OnPaths([](Workspace& copy, const Paths& paths, const Json&) {
         return GetFiles(copy, paths);
       })},
      {"revert", OnPaths([](Workspace& copy, const Paths& paths, const Json&) {
         return RevertFiles(copy, paths);
       })},
      {"delete", OnPaths([](Workspace& copy, const Paths& paths, const Json& params) {
         return DeleteFiles(copy, paths, params["archive"].boolean);
       })},
      {"undo", [](Workspace& copy, const Json&) { return Report(copy, Undo(copy)); }},
      {"redo", [](Workspace& copy, const Json&) { return Report(copy, Redo(copy)); }}};
  return kMethods;
}

}  // namespace databuild
