// Counts that every build reports, kept as assets are saved so that none has to read them all.
#pragma once
#include <map>
#include <set>
#include <string>

#include "databuild/graph/asset.h"
#include "store/database.h"

namespace databuild {

class Tallies {
 public:
  explicit Tallies(Database& database) : database_(database) {}

  /// `change` is 1 for an asset that comes, and -1 for one that goes.
  void Count(const Asset& asset, int64_t change);
  void Save();

  /// These read what was last saved. Group 0 has the feeders that nothing uses.
  std::map<std::string, size_t> RawBySuffix(const std::set<int64_t>& groups);
  bool IsMatched(uint64_t rule);

 private:
  Database& database_;
  /// The changes since Save.
  std::map<std::pair<int64_t, std::string>, int64_t> raw_;
  std::map<uint64_t, int64_t> rules_;
};

}  // namespace databuild
