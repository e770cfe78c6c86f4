#pragma once
#include <map>
#include <stdexcept>

#include "repository/connect.h"

namespace databuild::testing {

/// For a step that the test is not about. Its error ends the test.
inline void Must(const Status& status) {
  if (!status.ok()) throw std::runtime_error(Format(status.error()));
}
template <typename T>
T Must(Result<T> result) {
  if (!result.ok()) throw std::runtime_error(Format(result.error()));
  return *std::move(result);
}

/// Bytes by path.
using Files = std::map<std::string, Bytes>;

repository::Access AccessTo(const std::string& url);

/// One user, with a workspace that has no disk: it asks the server for all that it needs to know.
class Client {
 public:
  Client(const repository::Access& access, const std::string& user, std::string branch = "main");

  repository::Repository* operator->() const { return repository_.get(); }
  repository::Repository& operator*() const { return *repository_; }
  const std::string& workspace() const { return workspace_; }

  /// A new asset, with nothing uploaded.
  static repository::Change Adding(const std::string& path, ByteView bytes);
  /// These upload what they need, and are based on the branch's head.
  repository::Change Writing(const std::string& path, ByteView bytes) const;
  repository::Change Deleting(const std::string& path, bool archived = false) const;
  /// As `databuild mv` would, with its lines of databuild.ids.
  std::vector<repository::Change> Moving(const std::string& from, const std::string& to) const;

  repository::CommitRequest Request(std::vector<repository::Change> changes) const;
  Result<repository::CommitReply> Commit(std::vector<repository::Change> changes) const;
  /// Writes and commits. Returns the commit's id.
  int64_t Save(const Files& files) const;

  /// Newest first.
  std::vector<repository::Version> History(const std::string& path = "") const;
  std::optional<repository::Entry> Find(const std::string& path) const;
  Bytes Download(const repository::FileId& file) const;
  Bytes Read(const std::string& path) const;
  /// Every page of the branch's own versions after `since`.
  std::vector<repository::Entry> Pull(const repository::CommitInfo& since = {}) const;
  /// What a new workspace gets, from the seed and a pull, without the deleted files.
  std::map<std::string, repository::Entry> Entries() const;
  /// Their bytes, without databuild.ids.
  Files Tree() const;
  std::vector<repository::Conflict> Conflicts() const;

 private:
  std::unique_ptr<repository::Repository> repository_;
  std::string workspace_;
  std::string branch_;
};

/// A digest of all that the calls show: branches, commits, versions, checkouts, conflicts, shelves
/// and users.
std::string Everything(const repository::Access& access);

}  // namespace databuild::testing
