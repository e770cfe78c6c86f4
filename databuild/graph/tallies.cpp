#include "databuild/graph/tallies.h"

#include <utility>

namespace databuild {

void Tallies::Count(const Asset& asset, int64_t change) {
  for (const uint64_t rule : asset.traits->rules) rules_[rule] += change;
  const int64_t group = asset.PackedGroup();
  if (asset.traits->type == kRawType && (group != 0 || asset.unused))
    raw_[{group, asset.traits->suffix}] += change;
}

void Tallies::Save() {
  for (const auto& [key, change] : std::exchange(raw_, {})) {
    if (change == 0) continue;
    database_.Run(
        "INSERT INTO tallies VALUES(?, ?, ?) "
        "ON CONFLICT DO UPDATE SET assets = assets + excluded.assets",
        key.first, key.second, change);
  }
  for (const auto& [rule, change] : std::exchange(rules_, {})) {
    if (change == 0) continue;
    database_.Run(
        "INSERT INTO rule_matches VALUES(?, ?) "
        "ON CONFLICT DO UPDATE SET assets = assets + excluded.assets",
        static_cast<int64_t>(rule), change);
  }
}

std::map<std::string, size_t> Tallies::RawBySuffix(const std::set<int64_t>& groups) {
  std::map<std::string, size_t> counts;
  for (Rows row =
           database_.Query("SELECT asset_group, suffix, assets FROM tallies WHERE assets > 0");
       row.Next();) {
    if (groups.contains(row.Int(0))) counts[std::string(row.Blob(1))] += row.Int(2);
  }
  return counts;
}

bool Tallies::IsMatched(uint64_t rule) {
  return database_.QueryInt("SELECT assets FROM rule_matches WHERE rule = ?",
                            static_cast<int64_t>(rule)) > 0;
}

}  // namespace databuild
