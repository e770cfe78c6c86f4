#pragma once
#include "repository/server/transaction.h"

namespace databuild::repository {

/// The last version of an asset that went between a branch and its parent, either way.
struct MergeBase {
  Entry entry;
  /// From these commits on, each branch's versions descend from it.
  int64_t parent_at = 0;
  int64_t child_at = 0;
  DATABUILD_FIELDS(entry, parent_at, child_at)
};

struct HeldChange {
  Identity asset;
  Conflict conflict;
};

/// One direction between a branch and its parent, and what is remembered about it.
class Edge {
 public:
  Edge(Transaction& transaction, Branch source, Branch target);

  Transaction& transaction() const { return transaction_; }
  const Branch& source() const { return source_; }
  Branch& target() { return target_; }

  /// The last of the source's commits that has been looked at.
  int64_t through() const { return down_ ? target_.down_through : source_.up_through; }
  void CatchUp();

  /// Its entry is a deletion when the branches have no version in common.
  MergeBase BaseOf(const Identity& asset);
  /// The source's first commit, from `commit` on, whose version descends from `base`.
  int64_t Descendant(const MergeBase& base, int64_t commit) const;
  /// Notes that the target's head has taken account of `theirs`, the source's version at `commit`.
  void Settle(const Identity& asset, const Entry& theirs, int64_t commit);

  std::vector<HeldChange> Held();
  void Keep(const HeldChange& held);
  void Release(const Identity& asset);
  /// The target's last commit to the asset, or to the path that the source wants for it.
  int64_t OurCommit(const Identity& asset, std::string_view path);
  /// A checkout of either.
  std::optional<Hold> HoldOn(const Identity& asset, std::string_view path);
  /// Whether something has happened since that may let it pass.
  bool MayPass(const HeldChange& held);

 private:
  Branch& child() { return down_ ? target_ : source_; }
  void Write(int64_t target, int64_t source, const HeldChange& held);

  Transaction& transaction_;
  Branch source_;
  Branch target_;
  const bool down_;
};

/// The branch whose commit this one carries over, or "".
std::string OriginOf(Transaction& transaction, const CommitInfo& commit);

}  // namespace databuild::repository
