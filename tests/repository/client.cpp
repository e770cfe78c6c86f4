#include "tests/repository/client.h"

#include <cstdlib>

#include "core/platform/identity.h"
#include "core/text.h"
#include "core/wire.h"
#include "formats/id_file.h"
#include "repository/snapshot.h"
#include "repository/transfer.h"
#include "tests/support/sandbox.h"

namespace databuild::testing {

using namespace repository;

Access AccessTo(const std::string& url) { return {Must(Access::ParseServers(url))}; }

Client::Client(const Access& access, const std::string& user, std::string branch)
    : workspace_(RandomHex(16)), branch_(std::move(branch)) {
  setenv("DATABUILD_USER", user.c_str(), 1);
  repository_ = Must(Connect(access));
  Must(repository_->Join({workspace_, branch_, user + "'s desk"}));
}

Change Client::Adding(const std::string& path, ByteView bytes) {
  Entry entry{.path = path, .project_file = path == kIdFile, .content = {FileId::Of(bytes)}};
  if (entry.project_file) return {entry};
  entry.name = Fold(path);
  entry.guid = Guid::Make(1, 0);
  return {entry};
}

Change Client::Writing(const std::string& path, ByteView bytes) const {
  Change change = Adding(path, bytes);
  const auto source = [&](const ByteSink& sink) { return sink(bytes); };
  Must(UploadMissing(*repository_, {{change.entry.content.file, path, source}}));
  change.base = Find(path).value_or(Entry{}).commit;
  return change;
}

Change Client::Deleting(const std::string& path, bool archived) const {
  return {{.path = path, .deleted = true, .archived = archived}, Find(path).value().commit};
}

std::vector<Change> Client::Moving(const std::string& from, const std::string& to) const {
  IdFile ids = Must(IdFile::Parse(Find(std::string(kIdFile)) ? Read(std::string(kIdFile)) : ""));
  const uint32_t id = Find(from).value().guid.id();
  ids.Erase(Fold(from));
  ids.Erase(Fold(to));
  if (id != IdFile::NaturalId(Fold(to))) ids.Record(Fold(to), id);
  return {Deleting(from), Writing(to, Read(from)), Writing(std::string(kIdFile), ids.Text())};
}

CommitRequest Client::Request(std::vector<Change> changes) const {
  return {workspace_, RandomHex(16), "Edit", 0, std::move(changes)};
}

Result<CommitReply> Client::Commit(std::vector<Change> changes) const {
  return SendCommit(*repository_, Request(std::move(changes)));
}

int64_t Client::Save(const Files& files) const {
  std::vector<Change> changes;
  for (const auto& [path, bytes] : files) changes.push_back(Writing(path, bytes));
  return Must(Commit(std::move(changes))).commit.id;
}

std::vector<Version> Client::History(const std::string& path) const {
  return Must(repository_->History({branch_, path})).versions;
}

std::optional<Entry> Client::Find(const std::string& path) const {
  // The history of a name that was given up goes on under the new one.
  for (const Version& version : History(path)) {
    if (version.entry.deleted || version.entry.path != path) break;
    return version.entry;
  }
  return std::nullopt;
}

Bytes Client::Download(const FileId& file) const {
  Bytes bytes;
  Must(DownloadFile(*repository_, file, AppendTo(bytes)));
  return bytes;
}

Bytes Client::Read(const std::string& path) const {
  return Download(Find(path).value().content.file);
}

std::vector<Entry> Client::Pull(const CommitInfo& since) const {
  std::vector<Entry> entries;
  for (PullRequest request{workspace_, since.id, since.token};;) {
    const PullReply reply = Must(repository_->Pull(request));
    entries.insert(entries.end(), reply.entries.begin(), reply.entries.end());
    if (!reply.more) return entries;
    request = {workspace_, entries.back().commit, "", entries.back().path};
  }
}

std::map<std::string, Entry> Client::Entries() const {
  const SeedReply seed = Must(repository_->Seed({branch_}));
  const Sandbox disk;
  const std::string path = disk.root() / "workspace.db";
  Must(ExpandSeed([&](const ByteSink& sink) { return DownloadFile(*repository_, seed.file, sink); },
                  path));
  const auto database = Must(OpenWorkspaceDatabase(path));
  // Never committed, which saves a sync.
  database->Begin();
  Snapshot snapshot(*database);
  for (const Entry& entry : Pull({.id = seed.commit, .token = seed.token})) snapshot.Apply(entry);
  std::map<std::string, Entry> entries;
  for (const auto& [folder, commit] : snapshot.Folders()) {
    for (const Entry& entry : snapshot.InFolder(folder)) {
      if (!entry.deleted) entries[entry.path] = entry;
    }
  }
  Must(database->status());
  return entries;
}

Files Client::Tree() const {
  Files files;
  for (const auto& [path, entry] : Entries()) {
    if (path != kIdFile) files[path] = Download(entry.content.file);
  }
  return files;
}

std::vector<Conflict> Client::Conflicts() const {
  return Must(repository_->Overview({})).conflicts;
}

std::string Everything(const Access& access) {
  const Client main(access, "observer");
  const OverviewReply overview = Must(main->Overview({}));
  Bytes all = Encode(overview, Must(main->Shelves({})));
  for (const Branch& branch : overview.branches) {
    all += Encode(Must(main->History({branch.name})));
    if (branch.state != BranchState::kRetired)
      all += Encode(Client(access, "observer", branch.name).Pull());
  }
  return Sha256(all).Hex();
}

}  // namespace databuild::testing
