#pragma once
#include <map>

#include "repository/server/edge.h"

namespace databuild::repository {

/// What one of the source's commits brings to the target.
struct CarriedFolders {
  CommitInfo original;
  /// Each with the name that the commit gave it, when that is known.
  std::map<Identity, std::string> assets;
  /// Whether to bring its changes to databuild.ids.
  bool ids = false;
  /// The source's version of this asset wins, as the caller has decided.
  std::optional<Identity> forced;
};

/// Makes one commit to the target of all that can pass, and holds the rest. Its id is 0 when
/// nothing had to change.
Result<CommitInfo> Carry(Edge& edge, const CarriedFolders& carried);

}  // namespace databuild::repository
