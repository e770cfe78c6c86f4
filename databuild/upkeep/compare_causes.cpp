#include "databuild/upkeep/compare_causes.h"

#include <fmt/core.h>

#include <set>

namespace databuild {

void Suspects::Add(Guid guid, const Digest& digest, Difference difference) {
  suspects_[guid] = {differences_.size(), digest};
  differences_.push_back(std::move(difference));
}

Status Suspects::FindCauses(const Manifests& alone, const Manifests& later,
                            const Manifests& refilled) {
  // The clock moves between any two builds, so it overrules the fill, and both overrule the order.
  DB_TRY(BlameOtherJobs(alone));
  DB_TRY(Blame(alone, refilled, Difference::kUninitializedMemory));
  DB_TRY(Blame(alone, later, Difference::kClock));
  ShareCauses();
  return {};
}

// The probe differs from the first build only in lacking its other jobs.
Status Suspects::BlameOtherJobs(const Manifests& alone) {
  for (const auto& [configuration, manifest] : alone) {
    DB_ASSIGN(const std::vector<ManifestEntry> entries, manifest.ReadAll());
    for (const ManifestEntry& entry : entries) {
      const auto found = suspects_.find(entry.guid);
      if (found == suspects_.end()) continue;
      Suspect& suspect = found->second;
      Difference& difference = differences_[suspect.difference];
      if (difference.configuration != configuration) continue;
      suspect.probed = true;
      if (!entry.failed && suspect.digest != Digest{} && entry.digest != suspect.digest)
        difference.cause = Difference::kStaticState;
    }
  }
  return {};
}

Status Suspects::Blame(const Manifests& alone, const Manifests& other, const char* cause) {
  for (const auto& [configuration, manifest] : alone) {
    if (!other.contains(configuration)) continue;
    DB_ASSIGN(const std::vector<ManifestChange> changes, Diff(manifest, other.at(configuration)));
    for (const ManifestChange& change : changes) {
      const auto found = suspects_.find((change.before ? change.before : change.after)->guid);
      if (found == suspects_.end()) continue;
      found->second.probed = true;
      differences_[found->second.difference].cause = cause;
    }
  }
  return {};
}

// An asset that was not probed follows those of its builder that were. One whose builder keeps
// state may agree in every clean build by chance, which does not make its cached result stale.
void Suspects::ShareCauses() {
  std::map<std::string, std::set<std::string>> causes_by_builder;
  for (const auto& [guid, suspect] : suspects_) {
    const Difference& difference = differences_[suspect.difference];
    if (suspect.probed) causes_by_builder[difference.builder].insert(difference.cause);
  }
  for (const auto& [guid, suspect] : suspects_) {
    Difference& difference = differences_[suspect.difference];
    const std::set<std::string>& causes = causes_by_builder[difference.builder];
    if (difference.cause == Difference::kStaleCache || difference.cause == Difference::kWorker) {
      if (causes.contains(Difference::kStaticState)) difference.cause = Difference::kStaticState;
    } else if (!suspect.probed) {
      if (causes.contains(Difference::kUninitializedMemory))
        difference.cause = Difference::kUninitializedMemory;
      if (causes.contains(Difference::kClock)) difference.cause = Difference::kClock;
    }
  }
}

Diagnostic Describe(const Difference& difference) {
  static const std::map<std::string, std::string> kAdvice = {
      {Difference::kUninitializedMemory,
       "it follows the memory fill, so the builder likely writes out bytes that it never set, such "
       "as padding"},
      {Difference::kClock,
       "it changes when nothing else does, so the builder likely reads the clock, a random number "
       "or an address"},
      {Difference::kStaticState,
       "it follows the order of jobs or the threads, so the builder likely keeps state between "
       "jobs, or has a race"},
      {Difference::kStaleCache,
       "only the cached result differs, so the builder has likely changed without its version, or "
       "reads a file that it does not declare; `--audit 100` replaces such results"},
      {Difference::kWorker,
       "only the worker's result differs, so its processor or its libraries likely do"}};
  return Error(codes::kNotDeterministic,
               fmt::format(
                   "the {} builder gave another result in the build '{}' of {}, first at {}",
                   difference.builder, difference.run, difference.configuration, difference.place),
               kAdvice.at(difference.cause))
      .In(difference.path);
}

}  // namespace databuild
