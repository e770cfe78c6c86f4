#include <fmt/core.h>

#include <algorithm>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/system.h"
#include "core/text.h"
#include "databuild/cli/commands/commands.h"
#include "databuild/cli/current_build.h"
#include "databuild/cli/output.h"
#include "databuild/cli/progress.h"
#include "databuild/cli/session.h"
#include "databuild/graph/asset_paths.h"
#include "databuild/inspect/explain.h"
#include "databuild/ship/manifest_writer.h"
#include "formats/shader_reflection.h"
#include "manifests/export.h"
#include "schema/binary_codec.h"
#include "schema/msgpack.h"
#include "schema/stripping.h"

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

// One asset, compiled from its sources as they are now.
struct Compiled {
  /// Its weak references are only those to what the configuration lacks.
  ManifestEntry entry;
  const BuilderInfo* type = nullptr;
};

Result<const Asset*> ChooseAsset(Engine& engine, const Configuration& configuration,
                                 const std::string& word) {
  const std::optional<Guid> guid = Guid::Parse(word);
  const std::string path = ToAssetPath(engine.graph, word);
  const Asset* named = guid ? nullptr : FindAsset(engine.graph, path, configuration.audience);
  if (!guid && named == nullptr) return NoSuchAsset(engine.graph, path);
  const Asset* chosen = ChosenFile(engine.graph, guid ? guid->id() : named->id(), configuration);
  if (chosen == nullptr || (guid && chosen->guid() != *guid)) {
    return Error(codes::kNoSuchAsset,
                 fmt::format("'{}' is not in this configuration's manifest", word),
                 "see `databuild manifest list`");
  }
  if (guid || chosen == named ||
      engine.graph.classifier.Identify(path).specialization == Specialization{})
    return chosen;
  return Error(
      codes::kNoSuchAsset,
      fmt::format("this configuration takes '{}' instead of '{}'", chosen->file.path, word),
      "add the --platform, --region or --locale that it is for");
}

Result<Compiled> CompileOne(Session& session, BuildObserver& progress, const std::string& word) {
  DB_ASSIGN(const Configuration configuration, session.OnlyConfiguration());
  const Asset* asset = nullptr;
  const auto select = [&](Engine& pulled) -> Result<Selection> {
    DB_ASSIGN(asset, ChooseAsset(pulled, configuration, word));
    Selection selection;
    selection.AddAsset(pulled.graph, *asset);
    return selection;
  };
  const auto needs_bytes = [&](TypeId type, const Digest&) { return type == asset->traits->type; };
  DB_ASSIGN(
      const BuildReport report,
      BuildNow(session, progress, {.select = select, .links = false, .needs_bytes = needs_bytes}));
  Engine& engine = *session.engine;
  PrintDiagnostics(engine.farm.Warnings());
  std::optional<CompiledRow> row =
      engine.results.rows.Find(MakePlan(engine.graph, engine.results, {configuration})
                                   .slices[0]
                                   .at(asset->traits->type)
                                   .compiler,
                               asset->key);
  if (!row || row->failed()) {
    PrintErrors(report);
    return Error(codes::kAssetFailed, "this asset failed to build", "correct its errors")
        .In(asset->file.path);
  }
  Compiled compiled{ToManifestEntry(*row, false), &engine.graph.BuilderOf(*asset).info()};
  std::erase_if(compiled.entry.references, [&](const ManifestReference& reference) {
    return !reference.weak ||
           ChosenFile(engine.graph, reference.target.id(), configuration) != nullptr;
  });
  return compiled;
}

Status PrintData(const Session& session, BlobStore& store, const Compiled& compiled) {
  const schema::Schema& types = session.open->schema();
  const auto& [entry, type] = compiled;
  const schema::AssetType* declared = FindAssetType(types, type->type_id);
  const Diagnostic not_data = Error(
      codes::kUsage, fmt::format("'{}' is of type {}, which is not data", entry.path, type->type),
      "leave out --as-json and --as-msgpack");
  const bool is_spirv = declared == nullptr && type->output_suffix == "spv";
  if (declared == nullptr && !is_spirv && type->output_suffix != "json") return not_data;
  DB_ASSIGN(Bytes bytes, store.Get(entry.digest));
  if (is_spirv) {
    std::optional<std::string> reflection = FindReflection(bytes);
    if (!reflection) return not_data;
    bytes = *std::move(reflection);
  }
  // As a game sees them.
  for (const ManifestReference& reference : entry.references) {
    if (reference.offset + sizeof(Guid) <= bytes.size()) StoreRaw(bytes, reference.offset, Guid{});
  }
  DB_ASSIGN(const Json data, declared == nullptr
                                 ? ParseJson(bytes)
                                 : schema::BinaryCodec(types, *declared).Decode(bytes));
  return WriteOutput(session.options.Has("--as-msgpack") ? schema::WriteMsgpack(data)
                                                         : WriteJson(data, 2) + "\n");
}

}  // namespace

Result<int> RunManifestList(const Options& options) {
  Progress progress;
  DB_ASSIGN(Session session, Session::Open(options));
  DB_ASSIGN(const BuildReport report, BuildNow(session, progress, {}));
  DB_TRY(RefuseWithheld(report));
  for (const Configuration& configuration : session.configurations) {
    DB_ASSIGN(const ManifestReader manifest,
              ManifestOf(session, report.roots.at(configuration.name)));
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
  Progress progress;
  DB_ASSIGN(Session session, Session::Open(options));
  DB_ASSIGN(std::vector<Configuration> named, EveryConfiguration(session.project()));
  std::erase_if(named, [&](const Configuration& each) {
    return std::ranges::count(options.arguments, each.name) == 0;
  });
  // A manifest file that is named may be one that this build rewrites.
  DB_ASSIGN(BranchlessStore* const store, session.Store());
  std::vector<std::optional<ManifestReader>> sides;
  for (const std::string& word : options.arguments) {
    sides.emplace_back();
    if (std::ranges::count(named, word, &Configuration::name) > 0) continue;
    DB_ASSIGN(sides.back(), session.NamedManifest(word));
  }
  if (!named.empty()) {
    DB_ASSIGN(const BuildReport report, BuildNow(session, progress, {.configurations = named}));
    DB_TRY(RefuseWithheld(report));
    DB_TRY(store->Flush());
    for (size_t side = 0; side < sides.size(); ++side) {
      if (sides[side]) continue;
      DB_ASSIGN(sides[side], ManifestOf(session, report.roots.at(options.arguments[side])));
    }
  }
  DB_TRY(PrintChanges(*sides[0], *sides[1], options.json));
  return kSucceeded;
}

Result<int> RunCat(const Options& options) {
  if (options.Has("--as-json") && options.Has("--as-msgpack"))
    return Error(codes::kUsage, "--as-json excludes --as-msgpack", "give one of them");
  Progress progress;
  DB_ASSIGN(Session session, Session::Open(options));
  DB_ASSIGN(const Compiled compiled, CompileOne(session, progress, options.arguments[0]));
  // The reader of the output may run another command.
  session.engine.reset();
  DB_ASSIGN(BranchlessStore* const store, session.Store());
  const bool decodes = options.Has("--as-json") || options.Has("--as-msgpack");
  DB_TRY(decodes ? PrintData(session, *store, compiled)
                 : store->Stream(compiled.entry.digest, WriteOutput));
  return kSucceeded;
}

Result<int> RunExport(const Options& options) {
  Progress progress;
  DB_ASSIGN(Session session, Session::Open(options));
  DB_ASSIGN(const LooseBuild built, BuildLooseFiles(session, progress, true));
  DB_ASSIGN(const ManifestReader manifest,
            ManifestReader::Open(built.files.root, *session.engine->store));
  const std::string folder = options.PathOnDisk(options.arguments[0]);
  DB_ASSIGN(const ExportCounts counts, Export(manifest, built.manifest, folder));
  DB_TRY(options.json
             ? PrintJson(Json::Object()
                             .Add("folder", folder)
                             .Add("written", counts.written)
                             .Add("unchanged", counts.unchanged)
                             .Add("removed", counts.removed)
                             .Add("failed", counts.failed))
             : WriteSummary(fmt::format("{}: {} written, {} unchanged, {} removed\n", folder,
                                        counts.written, counts.unchanged, counts.removed)));
  if (counts.failed == 0) return built.failed ? kFailed : kSucceeded;
  PrintDiagnostics({Error(
      codes::kAssetFailed,
      fmt::format("{} failed to build, and could not be exported", Counted(counts.failed, "asset")),
      "correct the build's errors")});
  return kFailed;
}

}  // namespace databuild
