#pragma once
#include <chrono>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "builders/texture/containers/container.h"

namespace databuild::serve {

using SharedContainer = std::shared_ptr<const texture::Container>;

/// The textures that were last looked at, so that a look at another part of one decodes no file
/// again. It empties when nobody looks. Any thread may call any method.
class ContainerCache {
 public:
  ContainerCache();

  /// Null when it is absent. Never waits for a `make`.
  SharedContainer Find(const std::string& key);
  /// One `make` runs at a time, as it may take gigabytes.
  Result<SharedContainer> FindOrMake(const std::string& key,
                                     const std::function<Result<texture::Container>()>& make);

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    std::string key;
    SharedContainer container;
    Clock::time_point used;
  };

  void MakeRoom();

  /// Taken before mutex_.
  std::mutex making_;
  std::mutex mutex_;
  std::list<Entry> entries_;  // Guarded by mutex_. The most recently used is first.
  std::jthread sweeper_;
};

}  // namespace databuild::serve
