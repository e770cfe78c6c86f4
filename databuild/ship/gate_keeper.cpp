#include "databuild/ship/gate_keeper.h"

#include <algorithm>

#include "core/platform/folder.h"
#include "core/platform/identity.h"
#include "databuild/graph/branch_database.h"
#include "databuild/ship/gate_inputs.h"
#include "databuild/ship/memory_file.h"

namespace databuild {

// A state that passed. So does any that differs in assets' bytes alone, unless those bytes hold a
// new word, read as a guard, or are a copy of others.
struct GateKeeper::Pass {
  // Of the outline and the given files.
  Hash basis;
  int64_t generation = 0;
  // The branch's database has it too, and so vouches that the generation is one of its own.
  Bytes mark;
  size_t guarded_packages = 0;
  size_t files = 0;
  // Empty when nothing is guarded.
  DigestOwners sources;
  DigestOwners compiled;

  DATABUILD_FIELDS(basis, generation, mark, guarded_packages, files, sources, compiled)
};

struct GateKeeper::Memory {
  SearchMemory search;
  // Of the manifest that `search` has.
  std::optional<Pass> pass;

  DATABUILD_FIELDS(search, pass)
};

namespace {

constexpr size_t kPassMarkBytes = 16;

DigestOwners OwnersOfCompiled(const PackageSet& set) {
  std::vector<uint64_t> pairs;
  pairs.reserve(set.entries.size());
  for (const ManifestEntry& entry : set.entries) {
    if (!entry.failed) pairs.push_back(DigestOwners::Pair(entry.digest, entry.guid.id()));
  }
  return DigestOwners(std::move(pairs));
}

// Nullopt when there are too many.
std::optional<std::vector<const Asset*>> AssetsChangedSince(AssetTable& assets,
                                                            int64_t generation) {
  std::vector<const Asset*> changed;
  for (const auto& [group, state] : assets.groups()) {
    if (state.generation <= generation) continue;
    for (const AssetKey key : assets.ChangedSince(group, generation)) {
      const Asset* asset = assets.Find(key);
      if (asset == nullptr || changed.size() == kMostByteEdits) return std::nullopt;
      changed.push_back(asset);
    }
  }
  return changed;
}

}  // namespace

Result<GivenFiles> GateKeeper::ReadGivenFiles(std::vector<std::string> paths) const {
  std::ranges::move(request_.AllExecutables(graph_.project), std::back_inserter(paths));
  GivenFiles given;
  DB_ASSIGN(given.paths, ListGivenFiles(paths));
  for (const std::string& path : given.paths) {
    DB_ASSIGN(const Digest digest, DigestOfFile(path));
    given.by_digest[digest].push_back(path);
  }
  return given;
}

std::vector<Diagnostic> GateKeeper::Doubts(const PackageSet& set, Environment environment) {
  if (!mistaken_) {
    std::vector<uint64_t> pairs;
    mistaken_ =
        FindMistakenGuards(graph_, request_.date, keys_.names(), [&](const AssetVisitor& check) {
          graph_.assets.ForEachSaved([&](const Asset& asset) {
            check(asset);
            pairs.push_back(DigestOwners::Pair(asset.file.digest, asset.id()));
          });
        });
    sources_ = DigestOwners(std::move(pairs));
  }
  std::vector<Diagnostic> doubts = doubts_;
  doubts.insert(doubts.end(), set.doubts.begin(), set.doubts.end());
  for (const MistakenGuard& mistaken : mistaken_->found) {
    if (mistaken.stage >= environment) doubts.push_back(mistaken.error);
  }
  return doubts;
}

void GateKeeper::Count(const GateCounts& counts) {
  counts_ = {std::max(counts_.guarded_packages, counts.guarded_packages),
             std::max(counts_.words, counts.words), counts_.scanned + counts.scanned,
             counts_.unchanged + counts.unchanged};
}

bool GateKeeper::SourcesStillPass(Pass& pass, const GivenFiles& given) {
  const auto changed = AssetsChangedSince(graph_.assets, pass.generation);
  if (!changed) return false;
  const auto for_each = [&](const AssetVisitor& check) {
    for (const Asset* asset : *changed) check(*asset);
  };
  const MistakenGuards mistaken =
      FindMistakenGuards(graph_, request_.date, keys_.names(), for_each);
  if (!mistaken.found.empty() || !mistaken.read_all) return false;
  if (pass.guarded_packages == 0) return true;
  std::vector<uint64_t> pairs;
  for (const Asset* asset : *changed) {
    if (given.by_digest.contains(asset->file.digest)) return false;
    // Owners are told apart by id, which a family shares.
    for (const Asset* other : graph_.assets.FamilyOf(asset->id())) {
      if (other != asset && other->file.digest == asset->file.digest) return false;
    }
    pairs.push_back(DigestOwners::Pair(asset->file.digest, asset->id()));
  }
  return pass.sources.AddUnshared(std::move(pairs));
}

bool GateKeeper::StillPasses(const Outgoing& outgoing, const GivenFiles& given, Memory& memory) {
  Pass& pass = *memory.pass;
  const auto edits = FindByteEdits(memory.search.root, outgoing.manifest());
  if (!edits || !SourcesStillPass(pass, given)) return false;
  if (!request_.Gates(outgoing.configuration().environment)) {
    memory.search.root = EncodeManifestRoot(outgoing.manifest().root());
    return true;
  }
  std::vector<uint64_t> pairs;
  for (const ByteEdit& edit : *edits)
    pairs.push_back(DigestOwners::Pair(edit.after.digest, edit.after.guid.id()));
  if (pass.guarded_packages > 0 && !pass.compiled.AddUnshared(std::move(pairs))) return false;
  const Result<ContentSearch> search =
      ContentSearch::For(memory.search, keys_, DeclaredContent(graph_.schema));
  const std::optional<size_t> read =
      search.ok() ? search->InEdits(*edits, outgoing.manifest(), memory.search) : std::nullopt;
  if (!read) return false;
  Count({pass.guarded_packages, memory.search.words.size(), *read,
         pass.files - std::min(pass.files, *read)});
  return true;
}

Result<std::vector<Diagnostic>> GateKeeper::RunWhole(const ManifestReader& manifest,
                                                     const PackageSet& set, const GivenFiles& given,
                                                     Memory& memory) {
  const GateOptions options{request_.date, graph_.project.gate_allow, given.paths,
                            DeclaredContent(graph_.schema)};
  DB_ASSIGN(GateResult gate, RunLeakGate(manifest, set, keys_, options, memory.search, chains_));
  Count(gate.counts);
  Pass& pass = *memory.pass;
  pass.guarded_packages = gate.counts.guarded_packages;
  pass.files = gate.counts.scanned + gate.counts.unchanged;
  if (pass.guarded_packages > 0) {
    pass.sources = sources_;
    pass.compiled = OwnersOfCompiled(set);
    std::ranges::move(
        FindSourceLeaks(graph_, set, request_.date, {pass.sources, pass.compiled, given}, chains_),
        std::back_inserter(gate.diagnostics));
  }
  return std::move(gate.diagnostics);
}

Result<std::vector<Diagnostic>> GateKeeper::Check(Outgoing& outgoing,
                                                  const std::vector<std::string>& strays,
                                                  bool sound) {
  const Configuration& configuration = outgoing.configuration();
  const bool gated = request_.Gates(configuration.environment);
  const auto read_given = [&] { return gated ? ReadGivenFiles(strays) : GivenFiles(); };
  const Result<GivenFiles> given = read_given();
  const bool may_stand = sound && doubts_.empty() && given.ok() && outgoing.Outline();
  const Hash basis = may_stand ? Hash128(Encode(*outgoing.Outline(), given->by_digest)) : Hash();

  const std::string path = graph_.project.state().GateMemories().Of(configuration.name);
  const std::string property = "gate of " + configuration.name;
  const Hash terms = Hash128(Encode(TermsOfShipping(graph_, request_.date, keys_), gated));
  const int64_t generation = graph_.assets.next_generation() - 1;
  Memory memory = ReadMemory<Memory>(path, terms).value_or(Memory());
  const Digest remembered = Sha256(memory.search.root);

  std::vector<Diagnostic> found;
  if (may_stand && memory.pass && memory.pass->basis == basis &&
      memory.pass->mark == GetProperty(graph_.database, property) &&
      StillPasses(outgoing, *given, memory)) {
    if (memory.pass->generation == generation && remembered == outgoing.manifest().digest())
      return found;
  } else {
    DB_ASSIGN(const PackageSet* const set, outgoing.Packages());
    found = Doubts(*set, configuration.environment);
    // Past a doubt, most of what the gate says would follow from that.
    if (!found.empty()) return found;
    DB_TRY(given);
    memory.pass = Pass{basis};
    if (gated) {
      DB_ASSIGN(found, RunWhole(outgoing.manifest(), *set, *given, memory));
    } else {
      memory.search.root = EncodeManifestRoot(outgoing.manifest().root());
    }
    // A file may have been saved between its digest and its search.
    const Result<GivenFiles> again = read_given();
    if (!may_stand || !found.empty() || !mistaken_->read_all || !again.ok() ||
        again->by_digest != given->by_digest)
      memory.pass.reset();
  }
  DB_TRY(graph_.database.status());
  if (request_.way == WayOut::kRehearsal) return found;
  if (memory.pass) {
    memory.pass->generation = generation;
    memory.pass->mark = RandomHex(kPassMarkBytes);
    SetProperty(graph_.database, property, memory.pass->mark);
  }
  WriteMemory(path, terms, Encode(memory));
  return found;
}

}  // namespace databuild
