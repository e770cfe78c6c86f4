#include "runtime/client/loader.h"

#include "core/text.h"
#include "runtime/client/errors.h"

namespace databuild::client {
namespace {

// Well within the server's limit on a request.
constexpr size_t kLargestBatch = 1024;
constexpr int kMostManifests = 5;

// The GUIDs that a load starts from. Nullopt when only the server can say.
Result<std::optional<std::vector<Guid>>> FindRoots(Provider& provider, const Snapshot& snapshot,
                                                   const Load& load, bool may_ask) {
  const Target& target = load.target;
  const std::stop_token stop = load.cancel.get_token();
  if (!target.package.empty()) {
    if (may_ask) return std::nullopt;
    DB_ASSIGN(Members members, provider.MembersOf(target.package, stop));
    if (!members.complete) return snapshot.Lacks(target.package);
    return std::move(members.guids);
  }
  const std::string folded = Fold(target.path);
  DB_ASSIGN(const ManifestEntry* entry, folded.empty() ? snapshot.Find(target.guid, stop)
                                        : may_ask      ? snapshot.FindPathAtHand(folded)
                                                       : snapshot.FindPath(folded, stop));
  if (may_ask && (entry == nullptr || entry->failed)) return std::nullopt;
  if (entry == nullptr)
    return snapshot.Lacks(folded.empty() ? target.guid.ToString() : target.path);
  return std::vector{entry->guid};
}

}  // namespace

// One attempt at a load, from one manifest.
struct Loader::Job {
  std::shared_ptr<const Load> load;
  int attempt = 1;
  /// The server's, once it has been asked.
  std::optional<Result<Members>> answer;
  SnapshotPointer snapshot;
  Selection selection;
  // Guarded by the loader's mutex while it has assets to read.
  std::vector<LoadedAsset> assets;
  size_t taken = 0;
  size_t reading = 0;
  Status status;

  bool refused() const { return answer && !answer->ok(); }

  // False when the server must be asked first.
  Result<bool> Choose(Provider& provider) {
    if (load->cancel.stop_requested()) return Cancelled();
    snapshot = load->pinned ? load->pinned : provider.Current();
    // An asset that failed to build is in the manifest, where it can be watched for a mend.
    if (refused() &&
        (StatusFor(answer->error()) != DATABUILD_FAILED || !load->target.package.empty()))
      return answer->error();
    auto roots = answer && answer->ok() ? std::optional((*answer)->guids)
                                        : FindRoots(provider, *snapshot, *load,
                                                    provider.live() && !load->pinned && !answer);
    if (!roots.ok()) return refused() ? answer->error() : roots.error();
    if (!*roots) return false;
    DB_ASSIGN(selection, Select(*snapshot, **std::move(roots), load->with_references, {},
                                load->cancel.get_token()));
    if (!selection.lacking.empty()) return snapshot->Lacks(selection.lacking[0].ToString());
    assets.resize(selection.entries.size());
    return true;
  }
};

Loader::Loader(Provider& provider, int threads, Done done)
    : provider_(provider), done_(std::move(done)) {
  for (int thread = 0; thread < threads; ++thread)
    threads_.emplace_back([this](const std::stop_token& stop) { Work(stop); });
  if (provider.live())
    threads_.emplace_back([this](const std::stop_token& stop) { AskServer(stop); });
}

Loader::~Loader() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

void Loader::Start(std::shared_ptr<const Load> load, int priority) {
  {
    const std::lock_guard lock(mutex_);
    ranks_[load->id] = {-int64_t{priority}, load->id};
  }
  Enqueue(ready_, std::make_shared<Job>(Job{std::move(load)}));
}

void Loader::SetPriority(uint64_t id, int priority) {
  const std::lock_guard lock(mutex_);
  const auto rank = ranks_.find(id);
  if (rank == ranks_.end()) return;
  const Rank old = std::exchange(rank->second, {-int64_t{priority}, id});
  for (auto* queue : {&ready_, &unasked_}) {
    if (auto node = queue->extract(old)) queue->emplace(rank->second, std::move(node.mapped()));
  }
}

void Loader::Enqueue(std::map<Rank, JobPointer>& queue, const JobPointer& job) {
  const std::lock_guard lock(mutex_);
  queue.emplace(ranks_.at(job->load->id), job);
  queued_.notify_all();
}

void Loader::Work(const std::stop_token& stop) {
  for (;;) {
    std::unique_lock lock(mutex_);
    queued_.wait(lock, stop, [&] { return !ready_.empty(); });
    if (stop.stop_requested()) return;
    const JobPointer job = ready_.begin()->second;
    if (job->assets.empty()) {
      ready_.erase(ready_.begin());
      lock.unlock();
      Plan(job);
      continue;
    }
    const size_t index = job->taken++;
    if (job->taken == job->assets.size()) ready_.erase(ready_.begin());
    if (job->status.ok() && job->load->cancel.stop_requested()) job->status = Cancelled();
    if (job->status.ok()) {
      ++job->reading;
      lock.unlock();
      Result<LoadedAsset> asset =
          ReadAsset(*job->snapshot, *job->selection.entries[index], job->load->cancel.get_token());
      lock.lock();
      --job->reading;
      if (asset.ok()) {
        job->assets[index] = *std::move(asset);
      } else {
        job->status = asset.error();
      }
    }
    if (job->taken < job->assets.size() || job->reading > 0) continue;
    lock.unlock();
    Finish(job);
  }
}

void Loader::Plan(const JobPointer& job) {
  const Result<bool> chosen = job->Choose(provider_);
  if (!chosen.ok()) job->status = chosen.error();
  if (chosen.ok() && !*chosen) return Enqueue(unasked_, job);
  if (job->assets.empty()) return Finish(job);
  Enqueue(ready_, job);
}

void Loader::AskServer(const std::stop_token& stop) {
  for (;;) {
    std::unique_lock lock(mutex_);
    queued_.wait(lock, stop, [&] { return !unasked_.empty(); });
    if (stop.stop_requested()) return;
    std::vector<JobPointer> jobs;
    std::vector<Target> targets;
    while (!unasked_.empty() && jobs.size() < kLargestBatch) {
      JobPointer job = std::move(unasked_.extract(unasked_.begin()).mapped());
      if (job->load->cancel.stop_requested()) {
        ranks_.erase(job->load->id);
        continue;
      }
      targets.push_back(job->load->target);
      jobs.push_back(std::move(job));
    }
    lock.unlock();
    if (jobs.empty()) continue;
    auto answers = provider_.Build(targets, stop);
    lock.lock();
    for (size_t i = 0; i < jobs.size(); ++i) {
      jobs[i]->answer.emplace(answers.ok() ? std::move((*answers)[i]) : answers.error());
      ready_.emplace(ranks_.at(jobs[i]->load->id), jobs[i]);
    }
    queued_.notify_all();
  }
}

void Loader::Finish(const JobPointer& job) {
  const Load& load = *job->load;
  // A sync removes the old manifest's blobs, and a server that restarts forgets its manifest.
  if (!job->status.ok() && StatusFor(job->status.error()) == DATABUILD_NOT_FOUND && !load.pinned &&
      !job->refused() && job->attempt < kMostManifests &&
      provider_.Refresh(load.cancel.get_token()).ok() &&
      (provider_.live() || provider_.Current() != job->snapshot))
    return Enqueue(ready_, std::make_shared<Job>(Job{job->load, job->attempt + 1}));
  {
    const std::lock_guard lock(mutex_);
    ranks_.erase(load.id);
  }
  if (load.cancel.stop_requested()) return;
  Delivery delivery{job->load, job->snapshot, job->status};
  Holding holding;
  if (job->status.ok()) {
    delivery.assets = std::move(job->assets);
    if (!job->selection.failed.empty())
      delivery.status = job->refused()
                            ? job->answer->error()
                            : Error(codes::kAssetFailed, "this asset has failed to build",
                                    "see the build's diagnostics")
                                  .In(job->selection.failed[0]->path);
  }
  delivery.last = load.once || !job->status.ok();
  if (!delivery.last) {
    holding.snapshot = job->snapshot;
    for (const LoadedAsset& asset : delivery.assets)
      holding.digests[asset.entry->guid] = asset.digest;
    for (const ManifestEntry* entry : job->selection.failed) holding.digests[entry->guid] = {};
  }
  done_(std::move(delivery), std::move(holding));
}

}  // namespace databuild::client
