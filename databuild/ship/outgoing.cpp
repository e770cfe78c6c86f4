#include "databuild/ship/outgoing.h"

#include "core/platform/folder.h"
#include "core/platform/system.h"
#include "core/wire.h"
#include "databuild/graph/asset_shape.h"
#include "schema/fingerprint.h"

namespace databuild {

Hash TermsOfShipping(const Graph& graph, const std::string& date, const KeyRing& keys) {
  // By its file, so that a better gate needs no one to raise a version.
  const FileStatus program = StatusOf(OwnExecutable()).value_or(FileStatus{.changed = WallClock()});
  WireWriter terms;
  terms.Add(program.size, program.modified, program.changed, program.inode, date, keys.names());
  for (const runtime::BundleKey& key : keys.keys()) terms.Add(key.id());
  for (const schema::AssetType& type : graph.schema.assets)
    terms.Add(schema::TakeFingerprint(graph.schema, type).hash);
  return Hash128(terms.bytes());
}

Result<const PackageSet*> Outgoing::Packages() {
  if (!packages_) {
    DB_ASSIGN(packages_, guards_.Resolve(configuration_, manifest_, date_));
  }
  return &*packages_;
}

const std::optional<Hash>& Outgoing::Outline() {
  if (outline_) return outline_;
  // The shape stands for `uses`, which would read every asset.
  const SourceGuards guards = guards_.ReadTerms(configuration_);
  if (!guards.doubts.empty()) return outline_;
  WireWriter outline;
  outline.Add(ShapeMark(graph_.database, graph_.assets.next_generation() - 1),
              graph_.classifier.Fingerprint(), graph_.classifier.NamingFingerprint(),
              graph_.project.gate_allow, configuration_.name, configuration_.target.server,
              guards.has_package_files, guards.left_out, guards.other_files);
  for (const auto& [file, pattern] : guards.matched_nearby) outline.Add(file, pattern);
  return outline_ = Hash128(outline.bytes());
}

}  // namespace databuild
