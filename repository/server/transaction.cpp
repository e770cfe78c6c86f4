#include "repository/server/transaction.h"

#include <fmt/core.h>

#include "core/text.h"

namespace databuild::repository {

int64_t SlotOf(const Entry& entry) {
  if (entry.name.empty()) return -1;
  const uint64_t specialization = entry.guid.value >> 32 & 0xFFFF;
  return static_cast<int64_t>(uint64_t{entry.guid.id()} << 16 | specialization);
}

Entry DeletionOf(Entry entry, bool archived) {
  entry.deleted = true;
  entry.archived = archived;
  if (!archived) entry.content = {};
  return entry;
}

std::vector<Branch> Transaction::Branches() {
  return sql.All<Branch>("SELECT record FROM branches ORDER BY id");
}

Branch Transaction::BranchById(int64_t id) {
  return sql.One<Branch>("SELECT record FROM branches WHERE id = ?1", id).value_or(Branch{});
}

Result<Branch> Transaction::BranchNamed(std::string_view name, bool even_retired) {
  const auto branch =
      sql.One<Branch>("SELECT record FROM branches WHERE name = ?1", AsciiLower(name));
  if (branch && branch->state == BranchState::kRetired && !even_retired)
    return CheckOpen(*branch).error();
  if (branch) return *branch;
  std::vector<std::string> names;
  for (const Branch& other : Branches()) names.push_back(other.name);
  return Error(codes::kNoSuchBranch, fmt::format("there is no branch '{}'", name),
               SuggestName(name, names));
}

Result<Branch> Transaction::BranchOfWorkspace(std::string_view workspace) {
  const auto row = sql.One<WorkspaceRow>("SELECT record FROM workspaces WHERE id = ?1", workspace);
  if (!row) {
    return Error(
        codes::kOtherHistory, "the repository does not know this workspace",
        "if it was restored from a backup, run `databuild repo init URL`, which keeps your "
        "files");
  }
  const Branch branch = BranchById(row->branch);
  if (branch.state == BranchState::kRetired) return CheckOpen(branch).error();
  return branch;
}

void Transaction::Save(const Branch& branch) {
  sql.Run("INSERT INTO branches VALUES(?1, ?2, ?3) ON CONFLICT(id) DO UPDATE SET record = ?3",
          branch.id, AsciiLower(branch.name), Encode(branch));
}

CommitInfo Transaction::CommitById(int64_t id) {
  return sql.One<CommitInfo>("SELECT record FROM commits WHERE id = ?1", id).value_or(CommitInfo{});
}

std::optional<Entry> Transaction::Newest(int64_t branch, std::string_view path) {
  return sql.One<Entry>("SELECT record FROM assets WHERE branch = ?1 AND path = ?2", branch, path);
}

std::optional<Entry> Transaction::Live(int64_t branch, std::string_view path) {
  std::optional<Entry> entry = Newest(branch, path);
  return entry && !entry->deleted ? entry : std::nullopt;
}

std::vector<Stretch> Transaction::Lineage(Branch branch, int64_t last) {
  std::vector<Stretch> lineage = {{branch.id, last}};
  for (; branch.parent != 0; branch = BranchById(branch.parent))
    lineage.push_back({branch.parent, std::min(lineage.back().last, branch.fork)});
  return lineage;
}

std::optional<Entry> Transaction::VersionAt(const Branch& branch, int64_t last,
                                            std::string_view path) {
  for (const Stretch& stretch : Lineage(branch, last)) {
    const int64_t commit = sql.Int(
        "SELECT commit_id FROM history WHERE branch = ?1 AND path = ?2 AND commit_id <= ?3 "
        "ORDER BY commit_id DESC LIMIT 1",
        stretch.branch, path, stretch.last);
    if (commit == 0) continue;
    return sql.One<Entry>(
        "SELECT record FROM history WHERE branch = ?1 AND commit_id = ?2 AND path = ?3",
        stretch.branch, commit, path);
  }
  return std::nullopt;
}

std::optional<Entry> Transaction::LiveAsset(int64_t branch, const Identity& asset) {
  if (asset.slot >= 0) {
    return sql.One<Entry>("SELECT record FROM assets WHERE branch = ?1 AND slot = ?2", branch,
                          asset.slot);
  }
  std::optional<Entry> entry = Live(branch, asset.path);
  return entry && entry->name.empty() ? entry : std::nullopt;
}

std::optional<Entry> Transaction::AssetAt(const Branch& branch, int64_t last,
                                          const Identity& asset) {
  std::optional<Entry> found;
  for (const Stretch& stretch : Lineage(branch, last)) {
    if (found || asset.slot < 0) break;
    // A rename is a deletion and an addition.
    for (Entry& entry : sql.All<Entry>(
             "SELECT record FROM history WHERE branch = ?1 AND slot = ?2 AND commit_id <= ?3 "
             "ORDER BY commit_id DESC LIMIT 2",
             stretch.branch, asset.slot, stretch.last)) {
      if (!found || (found->deleted && found->commit == entry.commit)) found = std::move(entry);
    }
  }
  if (asset.slot >= 0 && (!found || found->deleted)) return found;
  std::optional<Entry> there = VersionAt(branch, last, found ? found->path : asset.path);
  if (!there || Identity::Of(*there) == asset) return there;
  // Another file has taken its path.
  Entry gone = DeletionOf(found.value_or(Entry{.path = asset.path}), false);
  gone.commit = there->commit;
  return gone;
}

std::optional<Hold> Transaction::HeldByOther(int64_t branch, std::string_view path,
                                             std::string_view workspace) {
  return sql.One<Hold>(
      "SELECT record FROM checkouts WHERE branch = ?1 AND folded = ?2 AND workspace <> ?3", branch,
      Fold(path), workspace);
}

Status Transaction::Require(Role role) const {
  if (caller.role >= role) return {};
  return Error(codes::kRepositoryDenied,
               fmt::format("this needs the {} role, and {} has {}", NameOf(role), caller.name,
                           NameOf(caller.role)),
               "ask an administrator");
}

Status CheckOpen(const Branch& branch) {
  if (branch.state == BranchState::kOpen) return {};
  const bool locked = branch.state == BranchState::kLocked;
  return Error(locked ? codes::kBranchLocked : codes::kBranchRetired,
               fmt::format("the branch '{}' is {}", branch.name, NameOf(branch.state)),
               locked ? "shelve the work, or have an administrator run `databuild branch unlock`"
                      : "clone another branch");
}

Diagnostic CheckedOut(const Hold& hold) {
  return Error(
             codes::kCheckedOut, fmt::format("{} has it checked out, at {}", hold.user, hold.place),
             "wait for them to commit or revert it, or have an administrator run `databuild asset "
             "unlock`")
      .In(hold.path);
}

}  // namespace databuild::repository
