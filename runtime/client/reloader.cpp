#include "runtime/client/reloader.h"

#include "runtime/client/errors.h"

namespace databuild::client {
namespace {

constexpr size_t kMostReloadedAtOnce = 65536;
constexpr int kMostAsks = 3;
constexpr std::chrono::seconds kRetryAfter(1);

// Only those in changed shards, so that a save costs the same whatever is loaded.
std::vector<Guid> Suspects(const Holding& holding, const Snapshot& newer) {
  std::vector<Guid> guids = holding.lacking;
  for (const auto& [first, last] : holding.snapshot->ChangedIn(newer)) {
    const auto end = holding.digests.upper_bound(last);
    for (auto held = holding.digests.lower_bound(first); held != end; ++held)
      guids.push_back(held->first);
  }
  return guids;
}

}  // namespace

Reloader::Reloader(Provider& provider, Mailbox& mailbox)
    : provider_(provider),
      mailbox_(mailbox),
      runner_([this](const std::stop_token& stop) { Run(stop); }),
      listener_([this, known = provider.Current()](const std::stop_token& stop) mutable {
        while (!stop.stop_requested()) {
          provider_.AwaitOtherThan(known, stop);
          known = provider_.Current();
          const std::lock_guard lock(mutex_);
          changed_ = true;
          woken_.notify_one();
        }
      }) {}

void Reloader::Watch(std::shared_ptr<const Load> load, Holding holding) {
  const std::lock_guard lock(mutex_);
  changed_ = changed_ || holding.snapshot != provider_.Current();
  // Cancelled loads are dropped whenever the list would grow, as the manifest may never change.
  if (arrivals_.size() == arrivals_.capacity())
    std::erase_if(arrivals_, [](const Watched& one) { return one.load->cancel.stop_requested(); });
  arrivals_.push_back({std::move(load), std::move(holding)});
  if (changed_) woken_.notify_one();
}

void Reloader::Run(const std::stop_token& stop) {
  for (bool behind = false;; behind = !CatchUp(stop)) {
    std::unique_lock lock(mutex_);
    const auto changed = [&] { return changed_; };
    if (behind) {
      woken_.wait_for(lock, stop, kRetryAfter, changed);
    } else {
      woken_.wait(lock, stop, changed);
    }
    if (stop.stop_requested()) return;
    changed_ = false;
    for (Watched& arrival : std::exchange(arrivals_, {})) watched_.push_back(std::move(arrival));
  }
}

bool Reloader::CatchUp(const std::stop_token& stop) {
  std::erase_if(watched_, [](const Watched& one) { return one.load->cancel.stop_requested(); });
  const Result<SnapshotPointer> snapshot = SnapshotWithAllHeld(stop);
  if (!snapshot.ok()) return false;
  std::vector<Delivery> deliveries;
  bool caught_up = true;
  for (Watched& watched : watched_) {
    if (watched.holding.snapshot == *snapshot || watched.load->cancel.stop_requested()) continue;
    Result<std::vector<LoadedAsset>> assets = Reload(watched, *snapshot);
    if (assets.ok()) {
      if (!assets->empty())
        deliveries.push_back({watched.load, *snapshot, {}, *std::move(assets), true});
      continue;
    }
    caught_up = false;
    // The blobs of a manifest that has been replaced may rightly be gone.
    if (provider_.Refresh(stop).ok() && provider_.Current() != *snapshot) continue;
    if (std::exchange(watched.reported, (*snapshot)->digest()) != (*snapshot)->digest())
      deliveries.push_back({watched.load, *snapshot, assets.error(), {}, true});
  }
  mailbox_.Post(std::move(deliveries));
  return caught_up;
}

// A server that has restarted has forgotten what was asked of it.
Result<SnapshotPointer> Reloader::SnapshotWithAllHeld(const std::stop_token& stop) {
  for (int ask = 0; ask < kMostAsks; ++ask) {
    SnapshotPointer snapshot = provider_.Current();
    if (!provider_.live()) return snapshot;
    std::set<Guid> lacking;
    for (const Watched& watched : watched_) {
      for (const Guid guid : Suspects(watched.holding, *snapshot)) {
        const Result<const ManifestEntry*> entry = snapshot->Find(guid, stop);
        // The reload itself meets the fault again, and reports it.
        if (!entry.ok()) return snapshot;
        if (*entry != nullptr) refused_.erase(guid);
        if (*entry == nullptr && !refused_.contains(guid)) lacking.insert(guid);
      }
    }
    if (lacking.empty()) return snapshot;
    while (!lacking.empty()) {
      std::vector<Target> targets;
      while (!lacking.empty() && targets.size() < kMostReloadedAtOnce)
        targets.push_back({lacking.extract(lacking.begin()).value()});
      DB_ASSIGN(const auto answers, provider_.Build(targets, stop));
      for (size_t i = 0; i < targets.size(); ++i) {
        if (!answers[i].ok()) refused_.insert(targets[i].guid);
      }
    }
  }
  return Error(codes::kServerUnavailable, "the server keeps forgetting its manifest", "");
}

Result<std::vector<LoadedAsset>> Reloader::Reload(Watched& watched,
                                                  const SnapshotPointer& snapshot) {
  const Load& load = *watched.load;
  Holding& holding = watched.holding;
  const std::stop_token stop = load.cancel.get_token();
  std::vector<Guid> wanted = Suspects(holding, *snapshot);
  if (!load.target.package.empty() && !provider_.live()) {
    DB_ASSIGN(const Members members, provider_.MembersOf(load.target.package, stop));
    for (const Guid guid : members.guids) {
      if (!holding.digests.contains(guid)) wanted.push_back(guid);
    }
  }
  DB_ASSIGN(Selection selection,
            Select(*snapshot, std::move(wanted), load.with_references, holding.digests, stop));
  std::vector<LoadedAsset> assets;
  for (const ManifestEntry* entry : selection.entries) {
    DB_ASSIGN(LoadedAsset asset, ReadAsset(*snapshot, *entry, stop));
    const auto held = holding.digests.find(entry->guid);
    if (held == holding.digests.end() || held->second != asset.digest)
      assets.push_back(std::move(asset));
  }
  for (const LoadedAsset& asset : assets) holding.digests[asset.entry->guid] = asset.digest;
  for (const ManifestEntry* entry : selection.failed) holding.digests.try_emplace(entry->guid);
  holding.lacking = std::move(selection.lacking);
  holding.snapshot = snapshot;
  return assets;
}

}  // namespace databuild::client
