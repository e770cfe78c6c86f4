#include "databuild/serve/page/packages/whole_build.h"

#include "core/date.h"
#include "core/platform/folder.h"
#include "core/wire.h"
#include "databuild/graph/asset_shape.h"
#include "databuild/serve/live/live_set.h"
#include "databuild/ship/source_guards.h"
#include "databuild/ship/source_uses.h"
#include "formats/package_file.h"

namespace databuild::serve {
namespace {

PackageRules RulesFrom(SourceGuards guards, std::string date) {
  WireWriter out;
  out.Add(date, guards.has_package_files, guards.left_out, guards.other_files);
  for (const auto& [file, pattern] : guards.matched_nearby) out.Add(file, pattern);
  for (const Use& use : guards.uses) out.Add(use.from, use.to, use.kind);
  return {std::make_shared<SourceGuards>(std::move(guards)), std::move(date), Hash128(out.bytes())};
}

std::string HistoryPathOf(const LiveProject& live) {
  return live.project().state().ManifestHistory().Of(live.configuration.name);
}

}  // namespace

Status WholeBuild::ReadRules(std::string date) {
  SourceGuards guards;
  Bytes shape;
  DB_TRY(build_.Run([&](Engine& engine, LiveSet& live) {
    Graph& graph = engine.graph;
    const std::shared_ptr<const LiveProject> project = build_.project();
    guards = GuardReader(graph, engine.results).ReadTerms(project->configuration);
    shape.clear();
    if (guards.has_package_files) return engine.branch->status();
    // Finding the uses may read every asset, and most saves leave them as they are.
    shape = Encode(ShapeMark(graph.database, graph.assets.next_generation() - 1), project->stamp);
    if (shape == uses_shape_) {
      guards.uses = rules_.guards->uses;
    } else {
      guards.uses = FindUses(graph, engine.results, project->configuration);
      // They are read from the rows too, which may be behind.
      if (!guards.uses.empty() && !live.Unbuilt(engine).empty()) shape.clear();
    }
    return engine.branch->status();
  }));
  rules_ = RulesFrom(std::move(guards), std::move(date));
  uses_shape_ = std::move(shape);
  return {};
}

Result<std::shared_ptr<const Treemap>> WholeBuild::Last(const LiveProject& live) {
  const std::string path = live.ManifestFile();
  if (!IsFile(path))
    return Error(codes::kNoManifest, "there has been no whole build of " + live.configuration.name,
                 "choose Build everything, or run `databuild --compile all`");
  const std::lock_guard lock(mutex_);
  DB_ASSIGN(const Bytes root, ReadFile(path));
  const std::string date = Today();
  if (checked_for_ == Hash128(Encode(root, build_.state().sources, date))) return last_;
  // On another thread, as it mostly waits for the build's.
  Hash now;
  std::future<Result<PackageRules>> rules =
      std::async(std::launch::async, [&]() -> Result<PackageRules> {
        DB_TRY(ReadRules(date));
        now = Hash128(Encode(root, build_.state().sources, date));
        return rules_;
      });
  DB_ASSIGN(const auto store, blobs_.Store());
  DB_ASSIGN(const ManifestReader manifest, ManifestReader::Open(root, *store));
  const LastGoods goods = ReadLastGoods(HistoryPathOf(live), {.root = manifest.digest()});
  DB_ASSIGN(auto index, ManifestIndex::Make(
                            manifest, goods, [&] { return rules.get(); },
                            last_ != nullptr ? &last_->index() : nullptr));
  last_ = std::make_shared<Treemap>(std::move(index));
  checked_for_ = now;
  return last_;
}

Result<std::unique_ptr<ManifestIndex>> WholeBuild::Past(const LiveProject& live,
                                                        const PastManifest& past,
                                                        const ManifestIndex& similar) {
  DB_ASSIGN(const auto store, blobs_.Store());
  DB_ASSIGN(const Bytes root, store->Get(past.root));
  DB_ASSIGN(const ManifestReader manifest, ManifestReader::Open(root, *store));
  std::unique_lock lock(mutex_);
  PackageRules rules = rules_;
  lock.unlock();
  // Only today's sources can be read, but a manifest shows whether there were package files.
  const bool had_files =
      std::ranges::count(manifest.root().types, kPackageTypeNumber, &ManifestType::id) > 0;
  if (had_files != rules.guards->has_package_files && (had_files || rules.guards->left_out.empty()))
    rules = RulesFrom({.has_package_files = had_files}, rules.date);
  return ManifestIndex::Make(
      manifest, ReadLastGoods(HistoryPathOf(live), past), [&] { return rules; }, &similar);
}

}  // namespace databuild::serve
