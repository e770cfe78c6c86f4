#include "repository/server/edge.h"

#include <algorithm>

namespace databuild::repository {

Edge::Edge(Transaction& transaction, Branch source, Branch target)
    : transaction_(transaction),
      source_(std::move(source)),
      target_(std::move(target)),
      down_(target_.parent == source_.id) {}

void Edge::CatchUp() {
  (down_ ? target_.down_through : source_.up_through) = source_.head;
  transaction_.Save(child());
}

MergeBase Edge::BaseOf(const Identity& asset) {
  const auto base = transaction_.sql.One<MergeBase>(
      "SELECT record FROM merge_bases WHERE child = ?1 AND asset = ?2", child().id, Encode(asset));
  if (base) return *base;
  return {transaction_.AssetAt(down_ ? source_ : target_, child().fork, asset)
              .value_or(Entry{.deleted = true})};
}

int64_t Edge::Descendant(const MergeBase& base, int64_t commit) const {
  return std::max(commit, down_ ? base.parent_at : base.child_at);
}

void Edge::Settle(const Identity& asset, const Entry& theirs, int64_t commit) {
  Sql& sql = transaction_.sql;
  const MergeBase base{theirs, down_ ? commit : target_.head, down_ ? target_.head : commit};
  sql.Run(
      "INSERT INTO merge_bases VALUES(?1, ?2, ?3) ON CONFLICT(child, asset) DO UPDATE SET record = "
      "?3",
      child().id, Encode(asset), Encode(base));
  Release(asset);
  // The same disagreement, seen from the other side, is now settled too.
  auto mirror = sql.One<Conflict>(
      "SELECT record FROM conflicts WHERE branch = ?1 AND source = ?2 AND asset = ?3", source_.id,
      target_.id, Encode(asset));
  if (!mirror) return;
  mirror->waits = true;
  Write(source_.id, target_.id, {asset, *std::move(mirror)});
}

std::vector<HeldChange> Edge::Held() {
  Sql& sql = transaction_.sql;
  std::vector<HeldChange> held;
  sql.Each(
      "SELECT asset, record FROM conflicts WHERE branch = ?1 AND source = ?2 ORDER BY path",
      [&](const SqlRow& row) {
        held.push_back({sql.Unpack<Identity>(row.Blob(0)), sql.Unpack<Conflict>(row.Blob(1))});
      },
      target_.id, source_.id);
  return held;
}

void Edge::Keep(const HeldChange& held) { Write(target_.id, source_.id, held); }

void Edge::Write(int64_t target, int64_t source, const HeldChange& held) {
  transaction_.sql.Run(
      "INSERT INTO conflicts VALUES(?1, ?2, ?3, ?4, ?5) "
      "ON CONFLICT(branch, source, asset) DO UPDATE SET path = ?4, record = ?5",
      target, source, Encode(held.asset), held.conflict.path, Encode(held.conflict));
}

void Edge::Release(const Identity& asset) {
  transaction_.sql.Run("DELETE FROM conflicts WHERE branch = ?1 AND source = ?2 AND asset = ?3",
                       target_.id, source_.id, Encode(asset));
}

int64_t Edge::OurCommit(const Identity& asset, std::string_view path) {
  return std::max(transaction_.AssetAt(target_, target_.head, asset).value_or(Entry{}).commit,
                  transaction_.Newest(target_.id, path).value_or(Entry{}).commit);
}

std::optional<Hold> Edge::HoldOn(const Identity& asset, std::string_view path) {
  if (auto hold = transaction_.HeldByOther(target_.id, path, "")) return hold;
  const std::optional<Entry> ours = transaction_.LiveAsset(target_.id, asset);
  if (!ours || ours->path == path) return std::nullopt;
  return transaction_.HeldByOther(target_.id, ours->path, "");
}

bool Edge::MayPass(const HeldChange& held) {
  if (held.conflict.waits) return !HoldOn(held.asset, held.conflict.path);
  return held.conflict.our_commit != OurCommit(held.asset, held.conflict.path);
}

std::string OriginOf(Transaction& transaction, const CommitInfo& commit) {
  return commit.integrates == 0 ? "" : transaction.CommitById(commit.integrates).branch;
}

}  // namespace databuild::repository
