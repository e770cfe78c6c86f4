// The likely cause of each difference that Data Compare finds.
#pragma once
#include <map>

#include "manifests/manifest_reader.h"

namespace databuild {

struct Difference {
  static constexpr const char* kClock = "clock";
  static constexpr const char* kUninitializedMemory = "uninitialized-memory";
  static constexpr const char* kStaticState = "static-state";
  static constexpr const char* kStaleCache = "stale-cache";
  static constexpr const char* kWorker = "worker";

  std::string path;
  std::string builder;
  std::string configuration;
  /// The run that differs from the first.
  std::string run;
  /// "byte 12", "field stats.health".
  std::string place;
  /// One of the constants above.
  std::string cause;
};

/// An error that says what differs, and what to look for.
Diagnostic Describe(const Difference& difference);

/// The assets that differ, each once.
class Suspects {
 public:
  /// By configuration.
  using Manifests = std::map<std::string, ManifestReader>;

  const std::vector<Difference>& differences() const { return differences_; }
  bool Has(Guid guid) const { return suspects_.contains(guid); }
  /// `digest` is the first build's, or zero. The cause is the one that the differing run suggests.
  void Add(Guid guid, const Digest& digest, Difference difference);

  /// Takes three probes, which built only some suspects: with the first build's fill and threads,
  /// the same a second later, and with another fill.
  Status FindCauses(const Manifests& alone, const Manifests& later, const Manifests& refilled);

 private:
  struct Suspect {
    size_t difference = 0;
    Digest digest;
    bool probed = false;
  };

  Status BlameOtherJobs(const Manifests& alone);
  Status Blame(const Manifests& alone, const Manifests& other, const char* cause);
  void ShareCauses();

  std::vector<Difference> differences_;
  std::map<Guid, Suspect> suspects_;
};

}  // namespace databuild
