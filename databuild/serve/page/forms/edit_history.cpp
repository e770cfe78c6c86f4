#include "databuild/serve/page/forms/edit_history.h"

#include "core/path.h"
#include "core/platform/folder.h"
#include "databuild/project/read_only.h"
#include "databuild/source/asset_filter.h"
#include "databuild/source/sidecar.h"
#include "databuild/workspace/workflow/local_api.h"

namespace databuild::serve {
namespace {

constexpr size_t kMostSteps = 200;
constexpr size_t kMostKeptBytes = size_t{256} << 20;

Result<Json> CallWorkspace(const LiveProject& live, const std::string& method, const Json& params) {
  // Only `move` and `uses` need a build's workspace.
  return LocalApi(*live.binding, nullptr).Call(method, params);
}

Diagnostic ChangedSinceRead(const std::string& path) {
  return Error(codes::kStale, "it has changed since it was read", "make the edit again").In(path);
}

Status WriteInFolder(const LiveProject& live, const std::string& path, ByteView bytes) {
  DB_ASSIGN(const std::string file, EditHistory::OnDisk(live, path));
  DB_TRY(MakeWritable(live.project(), {file}));
  return bytes.empty() && path.ends_with(kSidecarSuffix) ? RemovePath(file)
                                                         : WriteFile(file, bytes);
}

}  // namespace

Result<std::string> EditHistory::OnDisk(const LiveProject& live, const std::string& path) {
  const std::string asset =
      path.substr(0, path.size() - (path.ends_with(kSidecarSuffix) ? kSidecarSuffix.size() : 0));
  const AssetFilter filter(live.project(), live.options.graph.other_folders);
  const std::string& assets = live.project().assets_folder;
  const std::string named = JoinPath(assets, path);
  std::optional<std::string> real = RealPath(named);
  const std::optional<std::string> reached = real ? real : RealPath(std::string(FolderOf(named)));
  if (path.find('\0') != path.npos || ResolveName("", path) != path ||
      filter.SkipsFolderOrAbove(FolderOf(asset)) || filter.SkipsFile(asset) ||
      (reached && !IsWithin(*reached, RealPath(assets).value_or(assets)))) {
    return Error(codes::kBadPath, "this is not an asset's file inside the assets folder",
                 "change it in an editor")
        .In(path);
  }
  return real && !live.binding ? *std::move(real) : named;
}

Result<Bytes> EditHistory::Read(const LiveProject& live, const std::string& path) {
  DB_ASSIGN(const std::string file, OnDisk(live, path));
  if (!live.binding)
    return path.ends_with(kSidecarSuffix) && !StatusOf(file) ? Bytes() : ReadFile(file);
  DB_ASSIGN(const Json read, CallWorkspace(live, "read", Json::Object().Add("path", file)));
  return read["text"].is_string() ? read["text"].text : FromHex(read["hex"].text).value_or("");
}

Status EditHistory::CheckFresh(const Json& request, const std::string& path, ByteView bytes) {
  if (!request["if_digest"].is_string())
    return Error(codes::kUsage, "an edit needs an `if_digest`", "give the one that was read");
  return Sha256(bytes).Hex() == request["if_digest"].text ? Status() : ChangedSinceRead(path);
}

Result<Json> EditHistory::Write(const LiveProject& live, const std::string& path, Bytes before,
                                ByteView after) {
  const Json saved = Json::Object().Add("digest", Sha256(after).Hex());
  if (after == before) return saved;
  const std::lock_guard lock(mutex_);
  if (live.binding) {
    DB_ASSIGN(const std::string file, OnDisk(live, path));
    Json params = Json::Object().Add("path", file).Add("hex", ToHex(after));
    DB_TRY(CallWorkspace(live, "write", params.Add("if_digest", Sha256(before).Hex())));
    return saved;
  }
  DB_ASSIGN(const Bytes now, Read(live, path));
  if (now != before) return ChangedSinceRead(path);
  DB_TRY(WriteInFolder(live, path, after));
  undone_.clear();
  done_.push_back({path, Sha256(after), std::move(before)});
  size_t kept = 0;
  for (const Step& step : done_) kept += step.replaced.size();
  while (done_.size() > kMostSteps || (done_.size() > 1 && kept > kMostKeptBytes)) {
    kept -= done_.front().replaced.size();
    done_.pop_front();
  }
  return saved;
}

Result<Json> EditHistory::Travel(const LiveProject& live, const std::string& verb,
                                 std::deque<Step>& from, std::deque<Step>& to) {
  const std::lock_guard lock(mutex_);
  if (live.binding) return CallWorkspace(live, verb, Json::Object());
  if (from.empty()) return Error(codes::kNothingToDo, "there is nothing to " + verb, "");
  const std::string path = from.back().path;
  Result<Bytes> now = Read(live, path);
  if (!now.ok() || Sha256(*now) != from.back().written) {
    // They can never apply, and would bar the way to other files' steps.
    std::erase_if(from, [&](const Step& step) { return step.path == path; });
    return Error(codes::kStale, "something else has changed it since, so there is no " + verb,
                 "make the change by hand")
        .In(path);
  }
  DB_TRY(WriteInFolder(live, path, from.back().replaced));
  to.push_back({path, Sha256(from.back().replaced), *std::move(now)});
  from.pop_back();
  return Json::Object().Add("paths", Json::Array().Push(path));
}

}  // namespace databuild::serve
