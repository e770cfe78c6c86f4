#include <fmt/core.h>

#include <future>
#include <random>
#include <thread>

#include "core/wire.h"
#include "tests/repository/fixture.h"

namespace databuild::testing {
namespace {

using namespace repository;

constexpr int kClients = 32;

// What the commit with this message writes: the client's tally, and two new files.
Files FilesOf(const std::string& message) {
  return {{message.substr(0, message.find('/')) + "/tally.txt", message},
          {message + "-a.txt", "a " + message},
          {message + "-b.txt", "b " + message}};
}

// Clients that commit without a pause, each repeating a commit until it is acknowledged.
class Crowd {
 public:
  explicit Crowd(const std::string& url) {
    clients_.reserve(kClients);
    for (int i = 0; i < kClients; ++i) clients_.emplace_back(AccessTo(url), fmt::format("u{}", i));
    for (int i = 0; i < kClients; ++i) threads_.emplace_back([this, i] { Work(i); });
  }
  ~Crowd() {
    abandoned_ = true;
    Finish();
  }

  // Returns at a random moment after some more commits, and says how many calls are in Commit.
  int AwaitMoment(std::mt19937& random) const {
    const size_t wanted = count_ + 1 + random() % 30;
    while (count_ < wanted && !stopped_) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 10'000));
    return committing_;
  }

  // The message of each acknowledged commit, by its id.
  std::map<int64_t, std::string> Finish() {
    stopped_ = true;
    threads_.clear();
    return acknowledged_;
  }

 private:
  void Work(int index) {
    const Client& client = clients_[index];
    int64_t last = 0;
    for (int number = 0; !stopped_; ++number) {
      CommitRequest request = client.Request({});
      request.message = fmt::format("{}/{}", index, number);
      UploadRequest upload{request.token};
      for (const auto& [path, bytes] : FilesOf(request.message)) {
        upload.pieces.push_back({FileId::Of(bytes), 0, bytes});
        request.changes.push_back(Client::Adding(path, bytes));
        // So a lost commit makes the next one stale.
        if (path.ends_with("tally.txt")) request.changes.back().base = last;
      }
      Result<CommitReply> reply = Send(client, upload, request, number % 2 == 1);
      while (!reply.ok() && reply.error().code == kUnavailable && !abandoned_)
        reply = Send(client, upload, request, number % 2 == 1);
      const std::lock_guard lock(mutex_);
      if (!reply.ok() || !acknowledged_.emplace(reply->commit.id, request.message).second) {
        ADD_FAILURE() << (reply.ok() ? "an id was given twice" : Format(reply.error()));
        stopped_ = true;
        return;
      }
      last = reply->commit.id;
      ++count_;
    }
  }

  Result<CommitReply> Send(const Client& client, const UploadRequest& upload, CommitRequest request,
                           bool in_pages) {
    DB_TRY(client->Upload(upload));
    if (in_pages) {
      DB_TRY(client->Stage({request.token, request.pages++, {request.changes.back()}}));
      request.changes.pop_back();
    }
    ++committing_;
    Result<CommitReply> reply = client->Commit(request);
    --committing_;
    return reply;
  }

  std::vector<Client> clients_;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> abandoned_ = false;
  std::atomic<size_t> count_ = 0;
  std::atomic<int> committing_ = 0;
  std::mutex mutex_;
  std::map<int64_t, std::string> acknowledged_;  // Guarded by mutex_.
  std::vector<std::jthread> threads_;
};

// The messages of a branch's commits by their ids in main, having checked that each is whole, files
// included.
std::map<int64_t, std::string> WholeCommits(const Client& client) {
  std::map<int64_t, Files> written;
  std::map<std::string, FileId> head;
  const std::vector<Entry> entries = client.Pull();
  DownloadRequest all;
  for (const Entry& entry : entries)
    all.ranges.push_back({entry.content.file, 0, entry.content.file.size});
  const std::vector<Bytes> data = Must(client->Download(all)).data;
  for (size_t i = 0; i < entries.size(); ++i) {
    written[entries[i].commit][entries[i].path] = data.at(i);
    head[entries[i].path] = entries[i].content.file;
  }
  std::map<int64_t, std::string> messages;
  for (const auto& [entry, commit] : client.History()) {
    // An integrated commit adds where it came from.
    const std::string message = commit.message.substr(0, commit.message.find(' '));
    EXPECT_EQ(written[commit.id], FilesOf(message)) << "commit " << commit.id;
    const int64_t original = commit.integrates == 0 ? commit.id : commit.integrates;
    EXPECT_TRUE(messages.emplace(original, message).second) << original << " came twice";
  }
  EXPECT_EQ(written.size(), messages.size());
  std::map<std::string, FileId> cloned;
  for (const auto& [path, entry] : client.Entries()) cloned[path] = entry.content.file;
  EXPECT_TRUE(cloned == head);
  return messages;
}

using Crashes = Served;
ON_BOTH_DATABASES(Crashes);

TEST_P(Crashes, LoseNoAcknowledgedCommitAndLeaveNonePartial) {
  constexpr int kKills = 16;
  Must(As("ana")->CreateBranch({"downstream", "main"}));
  std::mt19937 random(NextSeed());
  Crowd crowd(server_.url());
  std::future<Outcome> backup;
  int interrupted = 0;
  for (int kill = 0; kill < kKills; ++kill) {
    if (kill == kKills / 2)
      backup = std::async(std::launch::async, [&] { return Repo("backup copy"); });
    interrupted += crowd.AwaitMoment(random);
    ASSERT_EQ(server_.Stop(SIGKILL), 128 + SIGKILL) << server_.Read("log");
    server_.Restart();
  }
  ASSERT_EQ(backup.get().err, "");
  crowd.AwaitMoment(random);
  const std::map<int64_t, std::string> acknowledged = crowd.Finish();
  fmt::print("{} commits; {} kills, during {} calls of Commit\n", acknowledged.size(), kKills,
             interrupted);
  EXPECT_GT(interrupted, 0);
  const Client ana = As("ana");
  EXPECT_EQ(WholeCommits(ana), acknowledged);
  EXPECT_EQ(WholeCommits(As("ana", "downstream")), acknowledged);

  const std::string store = NewStore("restored");
  ASSERT_EQ(Shell("databuild repo restore copy " + store).err, "");
  const RepositoryServer second(store);
  const Client restored(AccessTo(second.url()), "ana");
  const std::map<int64_t, std::string> saved = WholeCommits(restored);
  ASSERT_GE(saved.size(), kKills / 2);
  const int64_t last = saved.rbegin()->first;
  EXPECT_TRUE(Encode(restored.History()) ==
              Encode(Must(ana->History({"main", "", last})).versions));
  EXPECT_EQ(WholeCommits(Client(AccessTo(second.url()), "ana", "downstream")), saved);
}

TEST(SeveralServers, OutliveEachOtherAndARestartOfPostgres) {
  const Sandbox disk;
  const std::string store = fmt::format(
      "--store {} --database {}", ShellQuote(disk.root().string()), SharedPostgres().NewDatabase());
  RepositoryServer first(store);
  RepositoryServer second(store);
  const Client observer(AccessTo(second.url()), "ana");
  std::mt19937 random(NextSeed());
  Crowd crowd(first.url() + "," + second.url());
  for (RepositoryServer* server : {&first, &second, &first}) {
    crowd.AwaitMoment(random);
    server->Stop(SIGKILL);
    crowd.AwaitMoment(random);
    server->Restart();
  }
  SharedPostgres().Stop();
  SharedPostgres().Restart();
  crowd.AwaitMoment(random);
  const std::map<int64_t, std::string> acknowledged = crowd.Finish();
  fmt::print("{} commits\n", acknowledged.size());
  EXPECT_GE(acknowledged.size(), 7);
  EXPECT_EQ(WholeCommits(observer), acknowledged);
  EXPECT_EQ(Everything(AccessTo(first.url())), Everything(AccessTo(second.url())));
}

}  // namespace
}  // namespace databuild::testing
