#pragma once
#include <mutex>

#include "repository/connect.h"
#include "repository/server/transaction.h"

namespace databuild::repository {

struct Credentials {
  std::string token;
  /// Believed only by a repository that has no users.
  std::string user;
  /// The caller is a command that was given the store itself.
  bool has_store = false;
};

/// A repository's database and files. It keeps nothing between calls but connections, so any number
/// of processes may have one open. Any thread may call any method.
class Service {
 public:
  static Result<std::unique_ptr<Service>> Open(const StoreLocation& location, bool create);

  using Work = std::function<Status(Transaction&)>;
  /// Checks the caller, and runs `work` as one transaction. After a write, commits flow on.
  Status Run(const Credentials& credentials, Role role, bool writes, const Work& work);
  /// With every right, and with no flow.
  Status Transact(bool writes, const Work& work);
  /// Carries commits to the branches that take them by themselves. Trouble is printed.
  void Flow();

  const FileStore& files() const { return files_; }

 private:
  explicit Service(const StoreLocation& location) : location_(location), files_(location.folder) {}
  Result<std::unique_ptr<Sql>> Borrow(bool writes);

  const StoreLocation location_;
  const FileStore files_;
  std::mutex writer_;
  std::mutex mutex_;  // Guards all below.
  std::vector<std::unique_ptr<Sql>> idle_;
  std::vector<Diagnostic> last_failures_;
};

/// The calls of a service, made by one caller.
std::unique_ptr<Repository> CallsOf(std::shared_ptr<Service> service, Credentials credentials);

Result<BackupCounts> CopyRepository(const StoreLocation& from, const StoreLocation& to,
                                    bool replace);

}  // namespace databuild::repository
