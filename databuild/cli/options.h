#pragma once
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/exit_status.h"
#include "databuild/project/configurations.h"

namespace databuild {

enum class WayOut : uint8_t;
struct ShipRequest;
struct Options;
using Command = Result<int> (*)(const Options&);

/// The flags of `databuild --compile`, which commands that build first take too.
struct BuildFlags {
  bool source_pull = false;
  std::vector<std::string> compile;
  bool incremental = true;
  bool asks_server = true;
  bool strict = false;
  bool frozen = false;
  double recheck_percent = 0;
  uint64_t shuffle = 0;
  /// 0 for the project's.
  uint64_t memory = 0;
  std::string trace_file;
  std::string junit_file;
  std::string sarif_file;
};

struct FarmFlags {
  bool distribute = false;
  bool compiled_pull = false;
  bool publish = false;
  /// `databuild fetch`.
  bool fetch = false;
  std::vector<std::string> remotes;
  std::string branch;
  std::string ca;
  std::string token_file;
  std::string certificate;
  std::string key;
  std::vector<std::string> headers;
  std::vector<std::string> helpers;
  bool insecure = false;
  std::string reservation;
  /// NAME=FOLDER.
  std::vector<std::string> carry;
};

struct RepositoryFlags {
  /// `--sourcepull` itself was given, so a workspace asks its repository.
  bool pulls_commits = false;
  std::string servers;
  std::string ca;
  std::string token_file;
  bool insecure = false;
};

struct ShipFlags {
  bool bundle = false;
  std::string keys;
  std::string date;
  std::vector<std::string> executables;
};

/// The command line.
struct Options {
  Command command = nullptr;
  /// The subcommand's positional arguments.
  std::vector<std::string> arguments;

  std::string folder = ".";
  std::string cache_folder;
  std::string state_folder;
  std::string out;
  ConfigurationChoice choice;
  bool json = false;
  bool quiet = false;
  /// 0 for one per core.
  int jobs = 0;

  BuildFlags build;
  FarmFlags farm;
  RepositoryFlags repository;
  ShipFlags ship;

  /// The flags of a Subcommand that were given. A switch has an empty value.
  std::map<std::string, std::string, std::less<>> flags;

  bool Has(std::string_view flag) const { return flags.contains(flag); }
  std::string Value(std::string_view flag, std::string_view otherwise = "") const;
  /// Whole, and not negative.
  Result<int64_t> Number(std::string_view flag, int64_t otherwise) const;

  /// Absolute. A path on the command line is relative to -C, as with git and make.
  std::string PathOnDisk(const std::string& written) const;
  /// --date, checked, or else today.
  Result<std::string> Date() const;
  Result<ShipRequest> Shipping(WayOut way) const;
  /// Where the cache is under --cache-dir, or "".
  std::string CacheFolder() const;
  /// `settings`, with what the flags change.
  Result<RemoteSettings> Remote(RemoteSettings settings, const std::string& project_root) const;
};

/// Fills in `options`. Returns an exit status instead when it has printed help or an error.
std::optional<int> ParseOptions(const std::vector<std::string>& words, Options& options);

}  // namespace databuild
