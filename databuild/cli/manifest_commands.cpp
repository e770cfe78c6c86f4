#include <fmt/core.h>

#include <algorithm>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/system.h"
#include "core/text.h"
#include "databuild/cli/commands.h"
#include "databuild/cli/fetch.h"
#include "databuild/cli/output.h"
#include "databuild/cli/progress.h"
#include "databuild/cli/session.h"
#include "manifests/export.h"
#include "schema/binary_codec.h"
#include "schema/msgpack.h"

namespace databuild {
namespace {

Status PrintChanges(const ManifestReader& before, const ManifestReader& after, bool as_json) {
  DB_ASSIGN(std::vector<ManifestChange> changes, Diff(before, after));
  const auto latest = [](const ManifestChange& change) -> const ManifestEntry& {
    return change.after ? *change.after : *change.before;
  };
  std::ranges::sort(changes, {}, [&](const ManifestChange& change) {
    return std::string_view(latest(change).path);
  });
  std::string text;
  for (const ManifestChange& change : changes) {
    const ManifestEntry& entry = latest(change);
    const bool moved = change.before && change.before->path != entry.path;
    const char* kind = !change.before                          ? "added"
                       : !change.after                         ? "removed"
                       : change.before->digest == entry.digest ? "moved"
                                                               : "changed";
    if (as_json) {
      Json json =
          ToJson(entry, (change.after ? after : before).TypeOf(entry.guid)).Add("change", kind);
      if (change.before && change.after)
        json.Add("before", ToJson(*change.before, before.TypeOf(entry.guid)));
      text += WriteJson(json) + "\n";
    } else {
      const auto growth = static_cast<int64_t>((change.after ? entry.size : 0) -
                                               (change.before ? change.before->size : 0));
      text += fmt::format("{:7} {}{} ({:+} bytes)\n", kind,
                          moved ? Printable(change.before->path) + " -> " : "",
                          Printable(entry.path), growth);
    }
  }
  return WriteOutput(text);
}

Status PrintData(const Session& session, const ManifestReader& manifest,
                 const ManifestEntry& entry) {
  const schema::Schema& types = session.open->schema();
  const auto declared = std::ranges::find(types.assets, entry.guid.type(), &schema::AssetType::id);
  const ManifestType& type = manifest.TypeOf(entry.guid);
  if (declared == types.assets.end() && type.output_suffix != "json") {
    return Error("usage",
                 fmt::format("'{}' is of type {}, which is not data", entry.path, type.name),
                 "leave out --as-json and --as-msgpack");
  }
  DB_ASSIGN(Bytes bytes, manifest.store().Get(entry.digest));
  // As a game sees it: a weak reference to what the configuration lacks is null.
  for (const ManifestReference& reference : entry.references) {
    if (!reference.weak || reference.offset + sizeof(Guid) > bytes.size()) continue;
    DB_ASSIGN(const std::optional<ManifestEntry> target, manifest.FindId(reference.target.id()));
    if (!target) StoreRaw(bytes, reference.offset, Guid{});
  }
  DB_ASSIGN(const Json data, declared == types.assets.end()
                                 ? ParseJson(bytes)
                                 : schema::BinaryCodec(types, *declared).Decode(bytes));
  return WriteOutput(session.options.Has("--as-msgpack") ? schema::WriteMsgpack(data)
                                                         : WriteJson(data, 2) + "\n");
}

}  // namespace

Result<int> RunManifestList(const Options& options) {
  DB_ASSIGN(Session session, Session::Open(options));
  for (const Configuration& configuration : session.configurations) {
    DB_ASSIGN(const ManifestReader manifest, session.Manifest(configuration.name));
    DB_ASSIGN(std::vector<ManifestEntry> entries, manifest.ReadAll());
    std::ranges::sort(entries, {}, &ManifestEntry::path);
    const bool several = session.configurations.size() > 1;
    std::string text = several && !options.json ? configuration.name + ":\n" : "";
    for (const ManifestEntry& entry : entries) {
      const ManifestType& type = manifest.TypeOf(entry.guid);
      if (options.json) {
        Json json = ToJson(entry, type);
        text += WriteJson(several ? json.Add("configuration", configuration.name) : json) + "\n";
      } else {
        text += fmt::format("{} {:10} {:>10} {}\n", entry.guid.ToString(), type.name,
                            entry.failed ? "failed" : std::to_string(entry.size),
                            Printable(entry.file()));
      }
      if (text.size() > 65536) DB_TRY(WriteOutput(std::exchange(text, {})));
    }
    DB_TRY(WriteOutput(text));
  }
  return kSucceeded;
}

Result<int> RunManifestDiff(const Options& options) {
  DB_ASSIGN(Session session, Session::Open(options));
  DB_ASSIGN(const ManifestReader before, session.NamedManifest(options.arguments[0]));
  DB_ASSIGN(const ManifestReader after, session.NamedManifest(options.arguments[1]));
  DB_TRY(PrintChanges(before, after, options.json));
  return kSucceeded;
}

Result<int> RunCat(const Options& options) {
  if (options.Has("--as-json") && options.Has("--as-msgpack"))
    return Error("usage", "--as-json excludes --as-msgpack", "give one of them");
  Progress progress;
  DB_ASSIGN(Session session, Session::Open(options));
  const auto choose = [&](const ManifestReader& built) -> Result<std::vector<ManifestEntry>> {
    DB_ASSIGN(const ManifestEntry wanted, session.FindEntry(built, options.arguments[0]));
    return std::vector{wanted};
  };
  DB_ASSIGN(const ManifestReader manifest, ManifestWithBytes(session, progress, choose));
  DB_ASSIGN(const ManifestEntry entry, session.FindEntry(manifest, options.arguments[0]));
  if (entry.failed) {
    PrintDiagnostics({Error("asset-failed", "this asset failed to build",
                            "run `databuild explain` on it to see why")
                          .In(entry.file())});
    return kFailed;
  }
  const bool decodes = options.Has("--as-json") || options.Has("--as-msgpack");
  DB_TRY(decodes ? PrintData(session, manifest, entry)
                 : manifest.store().Stream(entry.digest, WriteOutput));
  return kSucceeded;
}

Result<int> RunExport(const Options& options) {
  Progress progress;
  DB_ASSIGN(Session session, Session::Open(options));
  DB_ASSIGN(const ManifestReader manifest,
            ManifestWithBytes(session, progress, &ManifestReader::ReadAll));
  const std::string folder = options.PathOnDisk(options.arguments[0]);
  DB_ASSIGN(const ExportCounts counts, Export(manifest, folder));
  DB_TRY(options.json
             ? PrintJson(Json::Object()
                             .Add("folder", folder)
                             .Add("written", counts.written)
                             .Add("unchanged", counts.unchanged)
                             .Add("removed", counts.removed)
                             .Add("failed", counts.failed))
             : WriteOutput(fmt::format("{}: {} written, {} unchanged, {} removed\n", folder,
                                       counts.written, counts.unchanged, counts.removed)));
  if (counts.failed == 0) return kSucceeded;
  PrintDiagnostics({Error(
      "asset-failed",
      fmt::format("{} failed to build, and could not be exported", Counted(counts.failed, "asset")),
      "correct the build's errors")});
  return kFailed;
}

}  // namespace databuild
