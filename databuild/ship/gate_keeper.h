// Runs the whole gate, or shows that its last pass still stands. See docs/shipping.md.
#pragma once
#include <map>

#include "databuild/ship/ignored_guards.h"
#include "databuild/ship/outgoing.h"
#include "databuild/ship/ship.h"
#include "databuild/ship/source_leaks.h"

namespace databuild {

/// For one state of the graph. Only a whole run ever reports anything: after an edit, the short way
/// either passes or leaves the matter to that.
class GateKeeper {
 public:
  /// `doubts` are those among the build's warnings.
  GateKeeper(Graph& graph, const ShipRequest& request, const KeyRing& keys,
             std::vector<Diagnostic> doubts, Chains& chains)
      : graph_(graph),
        request_(request),
        keys_(keys),
        doubts_(std::move(doubts)),
        chains_(chains) {}

  /// Where the request does not gate, only the doubts. Players get `strays` too. No verdict on an
  /// unsound build is kept.
  Result<std::vector<Diagnostic>> Check(Outgoing& outgoing, const std::vector<std::string>& strays,
                                        bool sound);
  const GateCounts& counts() const { return counts_; }

 private:
  struct Pass;
  struct Memory;

  Result<GivenFiles> ReadGivenFiles(std::vector<std::string> paths) const;
  std::vector<Diagnostic> Doubts(const PackageSet& set, Environment environment);
  bool SourcesStillPass(Pass& pass, const GivenFiles& given);
  bool StillPasses(const Outgoing& outgoing, const GivenFiles& given, Memory& memory);
  Result<std::vector<Diagnostic>> RunWhole(const ManifestReader& manifest, const PackageSet& set,
                                           const GivenFiles& given, Memory& memory);
  void Count(const GateCounts& counts);

  Graph& graph_;
  const ShipRequest& request_;
  const KeyRing& keys_;
  const std::vector<Diagnostic> doubts_;
  Chains& chains_;
  /// One reading of every asset gives these two.
  std::optional<MistakenGuards> mistaken_;
  DigestOwners sources_;
  GateCounts counts_;
};

}  // namespace databuild
