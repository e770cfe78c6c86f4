// The calls that show what a branch holds.
#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "core/platform/folder.h"
#include "core/platform/program.h"
#include "repository/server/handlers.h"
#include "repository/snapshot.h"

namespace databuild::repository {
namespace {

constexpr int64_t kPageEntries = 20'000;
constexpr size_t kPageBytes = size_t{8} << 20;
constexpr int64_t kMostVersions = 10'000;
// A seed is made again once a first pull would need this many versions on top of it.
constexpr int64_t kMostBehind = 50'000;
constexpr int64_t kNewest = std::numeric_limits<int64_t>::max();

Result<SeedReply> MakeSeed(Transaction& transaction, const Branch& branch) {
  DB_TRY(MakeFolders(transaction.files.Incoming()));
  DB_ASSIGN(const TemporaryFolder folder, TemporaryFolder::Create(transaction.files.Incoming()));
  SeedReply seed{.commit = branch.head, .token = transaction.CommitById(branch.head).token};
  const std::string plain = folder.path() + "/seed.db";
  const std::string compressed = plain + ".zst";
  {
    DB_ASSIGN(const auto database, OpenWorkspaceDatabase(plain));
    Snapshot snapshot(*database);
    database->Begin();
    transaction.sql.Each(
        "SELECT record FROM assets WHERE branch = ?1 ORDER BY path",
        [&](const SqlRow& row) {
          const auto entry = transaction.sql.Unpack<Entry>(row.Blob(0));
          if (!entry.deleted || entry.archived) snapshot.Apply(entry);
          seed.entries += entry.deleted ? 0 : 1;
        },
        branch.id);
    DB_TRY(transaction.sql.status());
    DB_TRY(database->Commit());
  }
  DB_TRY(CompressSeed(plain, compressed));
  DB_ASSIGN(seed.file.digest, DigestOfFile(compressed));
  seed.file.size = StatusOf(compressed).value_or(FileStatus{}).size;
  DB_TRY(transaction.files.Admit({{compressed, seed.file.digest}}));
  return seed;
}

std::vector<Entry> VersionsOf(Transaction& transaction, const Branch& branch, int64_t until,
                              const std::string& path, int64_t limit) {
  const std::optional<Entry> newest = transaction.VersionAt(branch, until, path);
  if (!newest) return {};
  std::map<int64_t, Entry, std::greater<>> by_commit;
  const auto add = [&](const SqlRow& row) {
    auto entry = transaction.sql.Unpack<Entry>(row.Blob(0));
    const auto [known, added] = by_commit.try_emplace(entry.commit, entry);
    // A rename is a deletion and an addition.
    if (!added && known->second.deleted) known->second = std::move(entry);
  };
  for (const Stretch& stretch : transaction.Lineage(branch, until)) {
    transaction.sql.Each(
        "SELECT record FROM history WHERE branch = ?1 AND commit_id <= ?2 AND path = ?3 AND "
        "commit_id IN (SELECT commit_id FROM history WHERE branch = ?1 AND path = ?3 AND "
        "commit_id <= ?2 ORDER BY commit_id DESC LIMIT ?4)",
        add, stretch.branch, stretch.last, path, limit);
    if (SlotOf(*newest) < 0) continue;
    transaction.sql.Each(
        "SELECT record FROM history WHERE branch = ?1 AND slot = ?3 AND "
        "commit_id IN (SELECT commit_id FROM history WHERE branch = ?1 AND slot = ?3 AND "
        "commit_id <= ?2 ORDER BY commit_id DESC LIMIT ?4)",
        add, stretch.branch, stretch.last, SlotOf(*newest), 2 * limit);
  }
  std::vector<Entry> versions;
  versions.reserve(by_commit.size());
  for (auto& [commit, entry] : by_commit) versions.push_back(std::move(entry));
  return versions;
}

}  // namespace

Result<SeedReply> HandleSeed(Transaction& transaction, const SeedRequest& request) {
  Sql& sql = transaction.sql;
  if (request.refresh) DB_TRY(transaction.Require(Role::kAdmin));
  DB_ASSIGN(const Branch branch, transaction.BranchNamed(request.branch));
  const auto known = sql.One<SeedReply>("SELECT record FROM seeds WHERE branch = ?1", branch.id);
  if (known && !request.refresh && transaction.files.Has(known->file) &&
      sql.Int("SELECT COUNT(*) FROM history WHERE branch = ?1 AND commit_id > ?2", branch.id,
              known->commit) < kMostBehind) {
    return *known;
  }
  // Made while only reading, so that commits go on.
  DB_ASSIGN(const SeedReply seed, MakeSeed(transaction, branch));
  DB_TRY(sql.Commit());
  sql.Begin(true);
  sql.Run("INSERT INTO seeds VALUES(?1, ?2) ON CONFLICT(branch) DO UPDATE SET record = ?2",
          branch.id, Encode(seed));
  return seed;
}

Result<PullReply> HandlePull(Transaction& transaction, const PullRequest& request) {
  Sql& sql = transaction.sql;
  DB_ASSIGN(const Branch branch, transaction.BranchOfWorkspace(request.workspace));
  const bool continues = !request.after_path.empty();
  const CommitInfo since = transaction.CommitById(request.since);
  if (since.id != request.since || (!continues && since.token != request.since_token)) {
    return Error(
        codes::kOtherHistory,
        fmt::format("the repository does not have this workspace's commit {}", request.since),
        "if it was restored from a backup, run `databuild repo init URL`, which keeps your "
        "files");
  }
  int64_t last = branch.head;
  if (request.one_commit && continues) {
    last = request.since;
  } else if (request.one_commit) {
    last = sql.Int("SELECT COALESCE(MIN(id), ?3) FROM commits WHERE branch = ?1 AND id > ?2",
                   branch.id, request.since, branch.head);
  }
  PullReply reply;
  size_t bytes = 0;
  sql.Each(
      "SELECT record FROM history WHERE branch = ?1 AND (commit_id, path) > (?2, ?3) "
      "AND commit_id <= ?4 ORDER BY commit_id, path LIMIT ?5",
      [&](const SqlRow& row) {
        if (bytes >= kPageBytes) return;
        bytes += row.Blob(0).size();
        reply.entries.push_back(sql.Unpack<Entry>(row.Blob(0)));
      },
      branch.id, continues ? request.since : request.since + 1, request.after_path, last,
      kPageEntries);
  reply.more = bytes >= kPageBytes || std::ssize(reply.entries) == kPageEntries;
  if (reply.more) return reply;
  reply.head = transaction.CommitById(last);
  for (Hold& hold :
       sql.All<Hold>("SELECT record FROM checkouts WHERE workspace = ?1", request.workspace)) {
    reply.checked_out.push_back(std::move(hold.path));
  }
  reply.conflicts = sql.All<Conflict>("SELECT record FROM conflicts ORDER BY branch, path");
  std::erase_if(reply.conflicts, [&](const Conflict& conflict) {
    return std::ranges::count(conflict.authors, transaction.caller.name) == 0;
  });
  return reply;
}

Result<HistoryReply> HandleHistory(Transaction& transaction, const HistoryRequest& request) {
  DB_ASSIGN(const Branch branch, transaction.BranchNamed(request.branch, true));
  const int64_t until = request.until > 0 ? request.until : kNewest;
  const auto limit = static_cast<int64_t>(
      request.limit == 0 ? kMostVersions : std::min<uint64_t>(request.limit, kMostVersions));
  HistoryReply reply;
  if (request.path.empty()) {
    for (const Stretch& stretch : transaction.Lineage(branch, until)) {
      for (CommitInfo& commit : transaction.sql.All<CommitInfo>(
               "SELECT record FROM commits WHERE branch = ?1 AND id <= ?2 ORDER BY id DESC LIMIT "
               "?3",
               stretch.branch, stretch.last, limit - std::ssize(reply.versions))) {
        reply.versions.push_back({{}, std::move(commit)});
      }
    }
    return reply;
  }
  for (const Entry& entry : VersionsOf(transaction, branch, until, request.path, limit)) {
    if (std::ssize(reply.versions) < limit)
      reply.versions.push_back({entry, transaction.CommitById(entry.commit)});
  }
  return reply;
}

Result<OverviewReply> HandleOverview(Transaction& transaction, const OverviewRequest&) {
  Sql& sql = transaction.sql;
  return OverviewReply{transaction.Branches(),
                       sql.All<Hold>("SELECT record FROM checkouts ORDER BY branch, folded"),
                       sql.All<Conflict>("SELECT record FROM conflicts ORDER BY branch, path"),
                       sql.All<User>("SELECT record FROM users ORDER BY name")};
}

}  // namespace databuild::repository
