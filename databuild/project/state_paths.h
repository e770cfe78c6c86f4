#pragma once
#include <string>
#include <utility>

namespace databuild {

/// Everything in a project's state folder. docs/formats.md says what each holds.
class StatePaths {
 public:
  explicit StatePaths(std::string folder) : folder_(std::move(folder)) {}
  static StatePaths DefaultOf(const std::string& root) { return StatePaths(root + "/.databuild"); }

  const std::string& folder() const { return folder_; }
  std::string Lock() const { return In("lock"); }
  std::string GitIgnore() const { return In(".gitignore"); }
  std::string Cache() const { return In("cache"); }
  std::string CachePointer() const { return In("cache-dir"); }
  std::string Branches() const { return In("branches"); }
  std::string Bundles() const { return In("bundles"); }
  std::string Schemas() const { return In("schemas"); }
  std::string Quarantine() const { return In("quarantine"); }
  std::string MoveJournal() const { return In("move"); }
  std::string Lender() const { return In("remote"); }
  std::string ToolDigests() const { return In("tool-digests"); }
  std::string Server() const { return In("server"); }
  std::string Assertions() const { return In("assertions.db"); }
  std::string Downloads() const { return In("downloads"); }
  std::string DiskScan() const { return In("disk.db"); }
  std::string UnbuiltScan() const { return In("unbuilt.db"); }

  /// A folder with a file for each configuration.
  struct ByConfiguration {
    std::string folder;
    std::string suffix;

    std::string Of(const std::string& name) const { return folder + "/" + name + suffix; }
  };
  ByConfiguration Manifests() const { return {In("manifests"), ".manifest"}; }
  ByConfiguration ManifestHistory() const { return {In("manifest-history"), ""}; }
  ByConfiguration LoadTimes() const { return {In("load-times"), ".jsonl"}; }
  ByConfiguration GateMemories() const { return {In("shipped"), ".gate"}; }
  ByConfiguration BundleMemories() const { return {In("shipped"), ".blocks"}; }

 private:
  std::string In(const char* name) const { return folder_ + "/" + name; }

  std::string folder_;
};

}  // namespace databuild
