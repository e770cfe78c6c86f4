// The repository's calls, in plain values, so that gRPC stays in one module. Each struct's fields
// are those of its message in proto/repository.proto, in order. Times are seconds since 1970.
#pragma once
#include <string>
#include <vector>

#include "repository/entry.h"

namespace databuild::repository {

/// Each may do what those before it may.
enum class Role : uint8_t { kNone, kRead, kWrite, kAdmin };
enum class BranchState : uint8_t { kOpen, kLocked, kRetired };

std::string_view NameOf(Role role);
std::string_view NameOf(BranchState state);

struct CommitInfo {
  /// Counts up across all branches.
  int64_t id = 0;
  std::string branch;
  std::string user;
  int64_t time = 0;
  std::string message;
  /// Random. It makes a repeated call harmless, and tells two histories apart.
  std::string token;
  uint64_t changes = 0;
  /// The commit of another branch that it carries over, or 0.
  int64_t integrates = 0;
  DATABUILD_FIELDS(id, branch, user, time, message, token, changes, integrates)
};

struct Version {
  Entry entry;
  CommitInfo commit;
  DATABUILD_FIELDS(entry, commit)
};

struct Branch {
  int64_t id = 0;
  std::string name;
  BranchState state = BranchState::kOpen;
  int64_t head = 0;
  /// The branch that it was made from, or 0, and that one's head at the time.
  int64_t parent = 0;
  int64_t fork = 0;
  /// Whether commits flow by themselves from its parent, and to its parent.
  bool follows = false;
  bool feeds = false;
  /// The last of its parent's commits that it has taken, and the last of its own that it has given.
  int64_t down_through = 0;
  int64_t up_through = 0;
  DATABUILD_FIELDS(id, name, state, head, parent, fork, follows, feeds, down_through, up_through)
};

/// An exclusive checkout.
struct Hold {
  std::string branch;
  std::string path;
  std::string user;
  /// The workspace's machine and folder.
  std::string place;
  int64_t time = 0;
  DATABUILD_FIELDS(branch, path, user, place, time)
};

/// A change of `source` that has not been made to `branch`.
struct Conflict {
  std::string branch;
  std::string source;
  std::string path;
  std::string cause;
  std::vector<std::string> authors;
  int64_t their_commit = 0;
  int64_t our_commit = 0;
  /// Only for a checkout to end.
  bool waits = false;
  DATABUILD_FIELDS(branch, source, path, cause, authors, their_commit, our_commit, waits)
};

/// A warning that says what is held, and how to settle it.
Diagnostic Describe(const Conflict& conflict);

struct User {
  std::string name;
  Role role = Role::kNone;
  std::string email;
  DATABUILD_FIELDS(name, role, email)
};

struct Shelf {
  std::string name;
  std::string user;
  std::string branch;
  int64_t time = 0;
  std::string message;
  std::vector<Change> changes;
  DATABUILD_FIELDS(name, user, branch, time, message, changes)
};

struct Piece {
  FileId file;
  uint64_t offset = 0;
  Bytes data;
  DATABUILD_FIELDS(file, offset, data)
};

struct Range {
  FileId file;
  uint64_t offset = 0;
  uint64_t size = 0;
  DATABUILD_FIELDS(file, offset, size)
};

struct Nothing {
  DATABUILD_FIELDS()
};

/// Makes a workspace known. Its id is random, and shown to nobody else.
struct JoinRequest {
  std::string workspace;
  std::string branch;
  std::string place;
  DATABUILD_FIELDS(workspace, branch, place)
};
struct JoinReply {
  Branch branch;
  DATABUILD_FIELDS(branch)
};

/// The branch's seed database. It is made when there is none or it is far behind, and on `refresh`.
struct SeedRequest {
  std::string branch;
  bool refresh = false;
  DATABUILD_FIELDS(branch, refresh)
};
struct SeedReply {
  FileId file;
  int64_t commit = 0;
  std::string token;
  uint64_t entries = 0;
  DATABUILD_FIELDS(file, commit, token, entries)
};

/// The versions after commit `since`, in order of commit and path. A further page is asked for with
/// the last one's commit and path, and no token.
struct PullRequest {
  std::string workspace;
  int64_t since = 0;
  std::string since_token;
  std::string after_path;
  bool one_commit = false;
  DATABUILD_FIELDS(workspace, since, since_token, after_path, one_commit)
};
struct PullReply {
  std::vector<Entry> entries;
  bool more = false;
  /// These come with the last page: where it ends, the workspace's checkouts, and the caller's
  /// conflicts.
  CommitInfo head;
  std::vector<std::string> checked_out;
  std::vector<Conflict> conflicts;
  DATABUILD_FIELDS(entries, more, head, checked_out, conflicts)
};

/// Newest first, across renames and into parent branches. With no path, the commits alone.
struct HistoryRequest {
  std::string branch;
  std::string path;
  /// 0 for the head.
  int64_t until = 0;
  uint64_t limit = 0;
  DATABUILD_FIELDS(branch, path, until, limit)
};
struct HistoryReply {
  std::vector<Version> versions;
  DATABUILD_FIELDS(versions)
};

struct FindMissingRequest {
  std::vector<FileId> files;
  DATABUILD_FIELDS(files)
};
using FindMissingReply = FindMissingRequest;

/// A file comes whole, or in order over calls with the same random `upload`.
struct UploadRequest {
  std::string upload;
  std::vector<Piece> pieces;
  DATABUILD_FIELDS(upload, pieces)
};
using UploadReply = Nothing;

struct DownloadRequest {
  std::vector<Range> ranges;
  DATABUILD_FIELDS(ranges)
};
struct DownloadReply {
  /// One for each range. Empty for a file that the store lacks.
  std::vector<Bytes> data;
  DATABUILD_FIELDS(data)
};

/// All or nothing. With `force`, an administrator releases what others hold.
struct CheckoutRequest {
  std::string workspace;
  std::vector<std::string> take;
  std::vector<std::string> release;
  bool force = false;
  DATABUILD_FIELDS(workspace, take, release, force)
};
using CheckoutReply = Nothing;

/// A page of a commit that is too large for one message.
struct StageRequest {
  std::string token;
  int64_t page = 0;
  std::vector<Change> changes;
  DATABUILD_FIELDS(token, page, changes)
};
using StageReply = Nothing;

struct CommitRequest {
  std::string workspace;
  std::string token;
  std::string message;
  /// How many were staged.
  int64_t pages = 0;
  std::vector<Change> changes;
  /// Refused unless the repository is empty.
  bool first = false;
  DATABUILD_FIELDS(workspace, token, message, pages, changes, first)
};
struct CommitReply {
  CommitInfo commit;
  /// As stored. Left out when pages were staged.
  std::vector<Entry> entries;
  DATABUILD_FIELDS(commit, entries)
};

/// Makes or replaces the caller's shelf of that name. One with no changes is dropped.
struct ShelveRequest {
  Shelf shelf;
  DATABUILD_FIELDS(shelf)
};
using ShelveReply = Nothing;

/// One shelf, or with no name all of them, without their changes.
struct ShelvesRequest {
  std::string name;
  DATABUILD_FIELDS(name)
};
struct ShelvesReply {
  std::vector<Shelf> shelves;
  DATABUILD_FIELDS(shelves)
};

using OverviewRequest = Nothing;
struct OverviewReply {
  std::vector<Branch> branches;
  std::vector<Hold> checkouts;
  std::vector<Conflict> conflicts;
  std::vector<User> users;
  DATABUILD_FIELDS(branches, checkouts, conflicts, users)
};

struct CreateBranchRequest {
  std::string name;
  std::string parent;
  bool follows = true;
  bool feeds = false;
  DATABUILD_FIELDS(name, parent, follows, feeds)
};
using CreateBranchReply = JoinReply;

struct SetBranchRequest {
  std::string name;
  BranchState state = BranchState::kOpen;
  DATABUILD_FIELDS(name, state)
};
using SetBranchReply = Nothing;

/// Between a branch and its parent, either way.
struct IntegrateRequest {
  std::string source;
  std::string target;
  DATABUILD_FIELDS(source, target)
};
struct IntegrateReply {
  std::vector<CommitInfo> commits;
  std::vector<Conflict> conflicts;
  DATABUILD_FIELDS(commits, conflicts)
};

/// Settles a conflict, for the branch's own version or for the source's.
struct ResolveRequest {
  std::string branch;
  std::string path;
  bool theirs = false;
  DATABUILD_FIELDS(branch, path, theirs)
};
using ResolveReply = Nothing;

/// Role::kNone revokes. The server never sees a new token, only its SHA-256.
struct SetUserRequest {
  User user;
  Digest token_digest;
  DATABUILD_FIELDS(user, token_digest)
};
using SetUserReply = Nothing;

struct PruneRequest {
  int64_t days = 0;
  bool dry_run = false;
  DATABUILD_FIELDS(days, dry_run)
};
struct PruneReply {
  uint64_t versions = 0;
  uint64_t files = 0;
  uint64_t bytes = 0;
  DATABUILD_FIELDS(versions, files, bytes)
};

/// Each call, the role that it needs, and whether it runs as a writing transaction.
#define DATABUILD_REPOSITORY_CALLS(CALL) \
  CALL(Join, kRead, true)                \
  CALL(Seed, kRead, false)               \
  CALL(Pull, kRead, false)               \
  CALL(History, kRead, false)            \
  CALL(FindMissing, kWrite, false)       \
  CALL(Upload, kWrite, false)            \
  CALL(Download, kRead, false)           \
  CALL(Checkout, kWrite, true)           \
  CALL(Stage, kWrite, true)              \
  CALL(Commit, kWrite, true)             \
  CALL(Shelve, kWrite, true)             \
  CALL(Shelves, kRead, false)            \
  CALL(Overview, kRead, false)           \
  CALL(CreateBranch, kWrite, true)       \
  CALL(SetBranch, kAdmin, true)          \
  CALL(Integrate, kWrite, true)          \
  CALL(Resolve, kWrite, true)            \
  CALL(SetUser, kAdmin, true)            \
  CALL(Prune, kAdmin, true)

/// The error when no server answers. Any other is a refusal, which has changed nothing.
inline constexpr std::string_view kUnavailable = codes::kRepositoryUnavailable;

/// Any thread may call any method.
class Repository {
 public:
  virtual ~Repository() = default;

#define DATABUILD_DECLARE_CALL(name, role, writes) \
  virtual Result<name##Reply> name(const name##Request& request) = 0;
  DATABUILD_REPOSITORY_CALLS(DATABUILD_DECLARE_CALL)
#undef DATABUILD_DECLARE_CALL
};

}  // namespace databuild::repository
