#pragma once
#include <string_view>
#include <unordered_map>

#include "builders/builder.h"

namespace databuild {

/// For Builder::Rewrite, as one file may have very many names to change.
class RenameIndex {
 public:
  /// `renames` must outlive the index.
  explicit RenameIndex(const std::vector<Rename>& renames) {
    for (const Rename& rename : renames) by_name_.emplace(rename.from, &rename);
  }

  /// Null for a name that stays.
  const Rename* Find(std::string_view name) const {
    const auto found = by_name_.find(name);
    return found != by_name_.end() ? found->second : nullptr;
  }

 private:
  std::unordered_map<std::string_view, const Rename*> by_name_;
};

}  // namespace databuild
