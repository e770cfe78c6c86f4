#pragma once
#include <set>
#include <thread>

#include "runtime/client/mailbox.h"

namespace databuild::client {

/// Brings finished loads up to each new manifest. All that one changes is posted together.
class Reloader {
 public:
  Reloader(Provider& provider, Mailbox& mailbox);

  void Watch(std::shared_ptr<const Load> load, Holding holding);

 private:
  struct Watched {
    std::shared_ptr<const Load> load;
    Holding holding;
    /// The manifest for which the game has heard of a failure.
    Digest reported;
  };

  void Run(const std::stop_token& stop);
  /// False when some must be tried again.
  bool CatchUp(const std::stop_token& stop);
  Result<SnapshotPointer> SnapshotWithAllHeld(const std::stop_token& stop);
  Result<std::vector<LoadedAsset>> Reload(Watched& watched, const SnapshotPointer& snapshot);

  Provider& provider_;
  Mailbox& mailbox_;
  std::mutex mutex_;
  std::condition_variable_any woken_;
  bool changed_ = false;           // Guarded by mutex_.
  std::vector<Watched> arrivals_;  // Guarded by mutex_.
  std::vector<Watched> watched_;
  /// Those that the server no longer has, which are not asked for at each save.
  std::set<Guid> refused_;
  std::jthread runner_;
  std::jthread listener_;
};

}  // namespace databuild::client
