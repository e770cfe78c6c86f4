// The calls by which a workspace changes a branch, or prepares to.
#include <fmt/core.h>

#include <algorithm>

#include "core/platform/system.h"
#include "core/text.h"
#include "repository/server/commit_writer.h"
#include "repository/server/handlers.h"

namespace databuild::repository {
namespace {

constexpr size_t kLongestMessage = 4096;
constexpr size_t kLongestId = 64;
constexpr size_t kLongestAssetName = 2048;

Status CheckId(std::string_view id) {
  if (!id.empty() && id.size() <= kLongestId) return {};
  return Error(codes::kUsage, "a workspace's or a commit's id is 1 to 64 bytes",
               "use a random one");
}

Status CheckMessage(std::string_view message) {
  if (message.size() <= kLongestMessage && FindInvalidUtf8(message) == std::string::npos) return {};
  return Error(codes::kUsage, "a message is UTF-8, and 4,096 bytes at most",
               "shorten or convert it");
}

Status CheckChange(const Transaction& transaction, const Change& change) {
  const Entry& entry = change.entry;
  DB_TRY(CheckPath(entry.path));
  if (entry.content.sidecar.size() > kLargestSidecar || entry.name.size() > kLongestAssetName)
    return Error(codes::kTooLarge, "its sidecar is over 1 MiB", "shorten it").In(entry.path);
  if (entry.deleted || transaction.files.Has(entry.content.file)) return {};
  return Error(codes::kMissingUpload, "its file has not been uploaded", "run the command again")
      .In(entry.path);
}

Diagnostic Stale(Transaction& transaction, const Change& change,
                 const std::optional<Entry>& newest) {
  const CommitInfo commit = transaction.CommitById(newest ? newest->commit : 0);
  return Error(codes::kStale,
               !newest
                   ? "the branch has no such file"
                   : fmt::format("{} {} it in commit {}, which this change is not based on",
                                 commit.user, newest->deleted ? "deleted" : "committed", commit.id),
               "run `databuild --sourcepull`, and then `databuild asset resolve PATH`")
      .In(change.entry.path);
}

Result<std::vector<Change>> GatherChanges(Sql& sql, const CommitRequest& request) {
  std::vector<Change> changes;
  int64_t pages = 0;
  sql.Each(
      "SELECT record FROM staged WHERE token = ?1 AND page < ?2 ORDER BY page",
      [&](const SqlRow& row) {
        ++pages;
        for (Change& change : sql.Unpack<std::vector<Change>>(row.Blob(0)))
          changes.push_back(std::move(change));
      },
      request.token, request.pages);
  if (pages != request.pages)
    return Error(codes::kMissingUpload, "a page of the commit is missing", "run the command again");
  sql.Run("DELETE FROM staged WHERE token = ?1", request.token);
  changes.insert(changes.end(), request.changes.begin(), request.changes.end());
  const auto path = [](const Change& change) { return std::string_view(change.entry.path); };
  std::ranges::sort(changes, {}, path);
  if (const auto twice = std::ranges::adjacent_find(changes, {}, path); twice != changes.end())
    return Error(codes::kUsage, "the commit changes it twice", "list it once")
        .In(twice->entry.path);
  return changes;
}

// The id file is merged, so that it is never stale.
Result<IdFile> MergeIds(Transaction& transaction, const Branch& branch, IdFile ours,
                        const Change& change) {
  DB_ASSIGN(const IdFile base,
            ReadIds(transaction, transaction.VersionAt(branch, change.base, kIdFile)));
  DB_ASSIGN(const IdFile theirs, ReadIds(transaction, change.entry));
  return IdFile::Merge(base, std::move(ours), theirs);
}

// The answer that was lost.
CommitReply Repeat(Sql& sql, CommitInfo commit, const Branch& branch, bool staged) {
  CommitReply reply{std::move(commit)};
  if (staged) return reply;
  reply.entries = sql.All<Entry>(
      "SELECT record FROM history WHERE branch = ?1 AND commit_id = ?2 ORDER BY path", branch.id,
      reply.commit.id);
  return reply;
}

}  // namespace

Result<JoinReply> HandleJoin(Transaction& transaction, const JoinRequest& request) {
  DB_TRY(CheckId(request.workspace));
  DB_ASSIGN(const Branch branch, transaction.BranchNamed(request.branch));
  const WorkspaceRow row{branch.id, transaction.caller.name,
                         request.place.substr(0, kLongestAssetName)};
  transaction.sql.Run(
      "INSERT INTO workspaces VALUES(?1, ?2) ON CONFLICT(id) DO UPDATE SET record = ?2",
      request.workspace, Encode(row));
  transaction.sql.Run("DELETE FROM checkouts WHERE workspace = ?1 AND branch <> ?2",
                      request.workspace, branch.id);
  return JoinReply{branch};
}

Result<CheckoutReply> HandleCheckout(Transaction& transaction, const CheckoutRequest& request) {
  Sql& sql = transaction.sql;
  if (request.force) DB_TRY(transaction.Require(Role::kAdmin));
  DB_ASSIGN(const Branch branch, transaction.BranchOfWorkspace(request.workspace));
  if (!request.take.empty()) DB_TRY(CheckOpen(branch));
  for (const std::string& path : request.release) {
    if (request.force || !transaction.HeldByOther(branch.id, path, request.workspace))
      sql.Run("DELETE FROM checkouts WHERE branch = ?1 AND folded = ?2", branch.id, Fold(path));
  }
  const auto workspace =
      sql.One<WorkspaceRow>("SELECT record FROM workspaces WHERE id = ?1", request.workspace);
  DB_TRY(sql.status());
  for (const std::string& path : request.take) {
    DB_TRY(CheckPath(path));
    if (const auto hold = transaction.HeldByOther(branch.id, path, request.workspace))
      return CheckedOut(*hold);
    sql.Run(
        "INSERT INTO checkouts VALUES(?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING", branch.id,
        Fold(path), request.workspace,
        Encode(Hold{branch.name, path, transaction.caller.name, workspace->place, WallSeconds()}));
  }
  return CheckoutReply{};
}

Result<StageReply> HandleStage(Transaction& transaction, const StageRequest& request) {
  DB_TRY(CheckId(request.token));
  transaction.sql.Run(
      "INSERT INTO staged VALUES(?1, ?2, ?3, ?4) "
      "ON CONFLICT(token, page) DO UPDATE SET time = ?3, record = ?4",
      request.token, request.page, WallSeconds(), Encode(request.changes));
  return StageReply{};
}

Result<CommitReply> HandleCommit(Transaction& transaction, const CommitRequest& request) {
  Sql& sql = transaction.sql;
  DB_TRY(CheckId(request.token));
  DB_TRY(CheckMessage(request.message));
  DB_ASSIGN(Branch branch, transaction.BranchOfWorkspace(request.workspace));
  if (auto done = sql.One<CommitInfo>("SELECT record FROM commits WHERE token = ?1", request.token))
    return Repeat(sql, *std::move(done), branch, request.pages > 0);
  DB_TRY(CheckOpen(branch));
  if (request.first && branch.head != 0) {
    return Error(
        codes::kNotEmpty, "the repository has commits already",
        "run `databuild repo clone`, or `databuild repo init` to keep this folder's files");
  }
  DB_ASSIGN(std::vector<Change> changes, GatherChanges(sql, request));
  DB_ASSIGN(IdFile ids, ReadIds(transaction, transaction.Live(branch.id, kIdFile)));
  const bool any_held =
      sql.Int("SELECT 1 FROM checkouts WHERE branch = ?1 LIMIT 1", branch.id) != 0;
  std::vector<Entry> entries;
  entries.reserve(changes.size());
  for (Change& change : changes) {
    Entry& entry = change.entry;
    DB_TRY(CheckChange(transaction, change));
    if (any_held) {
      const auto hold = transaction.HeldByOther(branch.id, entry.path, request.workspace);
      if (hold && entry.path != kIdFile) return CheckedOut(*hold);
      sql.Run("DELETE FROM checkouts WHERE branch = ?1 AND folded = ?2 AND workspace = ?3",
              branch.id, Fold(entry.path), request.workspace);
    }
    if (entry.path == kIdFile) {
      DB_ASSIGN(ids, MergeIds(transaction, branch, std::move(ids), change));
      continue;
    }
    const std::optional<Entry> newest = transaction.Newest(branch.id, entry.path);
    const bool exists = newest && !newest->deleted;
    if (change.base != (exists ? newest->commit : 0) || (entry.deleted && !exists))
      return Stale(transaction, change, newest);
    if (entry.deleted) {
      entry = DeletionOf(*newest, entry.archived);
    } else {
      entry.archived = false;
    }
    entries.push_back(std::move(entry));
  }
  changes = {};
  DB_ASSIGN(CommitReply reply, WriteCommit(transaction, branch, std::move(entries), std::move(ids),
                                           {.user = transaction.caller.name,
                                            .message = request.message,
                                            .token = request.token}));
  if (reply.commit.id == 0) return Error(codes::kNothingToDo, "there is nothing to commit", "");
  if (request.pages > 0) reply.entries = {};
  return reply;
}

Result<ShelveReply> HandleShelve(Transaction& transaction, const ShelveRequest& request) {
  Sql& sql = transaction.sql;
  Shelf shelf = request.shelf;
  DB_TRY(CheckName("shelf", shelf.name));
  DB_TRY(CheckMessage(shelf.message));
  if (shelf.changes.empty()) DB_TRY(HandleShelves(transaction, {shelf.name}));
  const auto old = sql.One<Shelf>("SELECT record FROM shelves WHERE name = ?1", shelf.name);
  // An administrator may drop another's shelf, and not write over it by accident.
  if (old && old->user != transaction.caller.name &&
      (!shelf.changes.empty() || transaction.caller.role < Role::kAdmin)) {
    return Error(codes::kBadName, fmt::format("the shelf '{}' is {}'s", shelf.name, old->user),
                 "choose another name");
  }
  for (const Change& change : shelf.changes) DB_TRY(CheckChange(transaction, change));
  shelf.user = transaction.caller.name;
  shelf.time = WallSeconds();
  sql.Run("DELETE FROM shelves WHERE name = ?1", shelf.name);
  if (!shelf.changes.empty())
    sql.Run("INSERT INTO shelves VALUES(?1, ?2)", shelf.name, Encode(shelf));
  return ShelveReply{};
}

Result<ShelvesReply> HandleShelves(Transaction& transaction, const ShelvesRequest& request) {
  ShelvesReply reply;
  std::vector<std::string> names;
  for (Shelf& shelf : transaction.sql.All<Shelf>("SELECT record FROM shelves ORDER BY name")) {
    if (shelf.name == request.name) return ShelvesReply{{std::move(shelf)}};
    names.push_back(shelf.name);
    shelf.changes.clear();
    reply.shelves.push_back(std::move(shelf));
  }
  if (request.name.empty()) return reply;
  return Error(
      codes::kNoSuchShelf, fmt::format("there is no shelf '{}'", request.name),
      names.empty() ? "make one with `databuild asset shelve`" : SuggestName(request.name, names));
}

}  // namespace databuild::repository
