// The calls that manage branches and users.
#include <fmt/core.h>

#include <algorithm>

#include "repository/server/handlers.h"

namespace databuild::repository {

Result<CreateBranchReply> HandleCreateBranch(Transaction& transaction,
                                             const CreateBranchRequest& request) {
  DB_TRY(CheckName("branch", request.name));
  if (const Result<Branch> other = transaction.BranchNamed(request.name, true); other.ok()) {
    return Error(codes::kBadName, fmt::format("there is already a branch '{}'", other->name),
                 "choose another name");
  }
  DB_ASSIGN(const Branch parent, transaction.BranchNamed(request.parent));
  const Branch branch{.id = transaction.sql.Int("SELECT MAX(id) FROM branches") + 1,
                      .name = request.name,
                      .head = parent.head,
                      .parent = parent.id,
                      .fork = parent.head,
                      .follows = request.follows,
                      .feeds = request.feeds,
                      .down_through = parent.head,
                      .up_through = parent.head};
  transaction.Save(branch);
  transaction.sql.Run(
      "INSERT INTO assets SELECT ?1, path, slot, record FROM assets WHERE branch = ?2", branch.id,
      parent.id);
  return CreateBranchReply{branch};
}

Result<SetBranchReply> HandleSetBranch(Transaction& transaction, const SetBranchRequest& request) {
  if (request.state > BranchState::kRetired)
    return Error(codes::kUsage, "no branch has that state", "");
  const bool retires = request.state == BranchState::kRetired;
  DB_ASSIGN(Branch branch, transaction.BranchNamed(request.name, retires));
  if (retires) {
    for (const Branch& other : transaction.Branches()) {
      if (other.parent != branch.id || other.state == BranchState::kRetired) continue;
      return Error(codes::kUsage,
                   fmt::format("'{}' was made from '{}', and is in use", other.name, branch.name),
                   "retire that one first");
    }
    if (branch.parent == 0)
      return Error(codes::kUsage, "the main branch cannot be retired", "lock it");
    transaction.sql.Run("DELETE FROM checkouts WHERE branch = ?1", branch.id);
    transaction.sql.Run("DELETE FROM conflicts WHERE branch = ?1 OR source = ?1", branch.id);
  }
  branch.state = request.state;
  transaction.Save(branch);
  return SetBranchReply{};
}

Result<SetUserReply> HandleSetUser(Transaction& transaction, const SetUserRequest& request) {
  Sql& sql = transaction.sql;
  User user = request.user;
  DB_TRY(CheckUserName(user.name));
  if (user.role > Role::kAdmin) return Error(codes::kUsage, "there is no such role", "");
  if (!user.email.empty()) DB_TRY(CheckEmail(user.email));
  const auto old = sql.One<User>("SELECT record FROM users WHERE name = ?1", user.name);
  if (!old && user.role == Role::kNone) {
    return Error(codes::kNoSuchUser, fmt::format("there is no user '{}'", user.name),
                 "see `databuild repo user list`");
  }
  if (old && user.email.empty()) user.email = old->email;
  sql.Run(
      "INSERT INTO users VALUES(?1, ?2, ?3) ON CONFLICT(name) DO UPDATE SET token = ?2, record = "
      "?3",
      user.name, user.role == Role::kNone ? ByteView() : request.token_digest.view(), Encode(user));
  const std::vector<User> users = sql.All<User>("SELECT record FROM users");
  // Whoever has the store itself cannot be locked out.
  if (transaction.has_store || std::ranges::count(users, Role::kAdmin, &User::role) > 0)
    return SetUserReply{};
  return Error(codes::kUsage, "the repository would need tokens, and have no administrator",
               "first add a user with --role admin");
}

}  // namespace databuild::repository
