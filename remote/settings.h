#pragma once
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/address.h"

namespace databuild {

/// The `[remote]` table, and the flags that override it. It never holds a token.
struct RemoteSettings {
  /// Those that run jobs, and those that hold published results.
  std::vector<Address> workers;
  std::vector<Address> caches;
  /// Absolute, or empty for the system's authorities and for $DATABUILD_TOKEN.
  std::string ca_file;
  std::string token_file;
  /// Lets a token cross a network without TLS.
  bool insecure = false;
  /// How long a transfer may stall.
  int64_t timeout_seconds = 20;
  /// How many actions to keep at a server that does not say how many it runs.
  int64_t jobs = 16;
  /// Where an engine's machines look for `databuild-worker`. Empty for the default.
  std::string path;
  /// What picks a cluster's machines.
  std::map<std::string, std::string> properties;
  /// What results are published under, and the branch that others fall back on.
  std::string project;
  std::string main_branch;

  /// What fetching needs, which is all that is stored.
  DATABUILD_FIELDS(caches, ca_file, token_file, insecure)
};

}  // namespace databuild
