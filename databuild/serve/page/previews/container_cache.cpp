#include "databuild/serve/page/previews/container_cache.h"

#include "core/sleep.h"

namespace databuild::serve {
namespace {

constexpr size_t kMostContainerBytes = size_t{128} << 20;
constexpr std::chrono::seconds kContainerLife(30);
constexpr std::chrono::seconds kContainerSweep(5);

}  // namespace

ContainerCache::ContainerCache()
    : sweeper_([this](const std::stop_token& stop) {
        while (SleepUnlessStopped(kContainerSweep, stop)) {
          const std::lock_guard lock(mutex_);
          entries_.remove_if(
              [](const Entry& entry) { return entry.used + kContainerLife < Clock::now(); });
        }
      }) {}

SharedContainer ContainerCache::Find(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  if (found == entries_.end()) return nullptr;
  found->used = Clock::now();
  entries_.splice(entries_.begin(), entries_, found);
  return found->container;
}

// The newest stays whatever its size, as it may be what the next is compared with.
void ContainerCache::MakeRoom() {
  const std::lock_guard lock(mutex_);
  size_t bytes = 0;
  entries_.remove_if([&](const Entry& entry) {
    for (const Bytes& level : entry.container->levels) bytes += level.size();
    return bytes > kMostContainerBytes && &entry != &entries_.front();
  });
}

Result<SharedContainer> ContainerCache::FindOrMake(
    const std::string& key, const std::function<Result<texture::Container>()>& make) {
  if (SharedContainer found = Find(key)) return found;
  const std::lock_guard making(making_);
  if (SharedContainer found = Find(key)) return found;
  MakeRoom();
  DB_ASSIGN(texture::Container made, make());
  const std::lock_guard lock(mutex_);
  entries_.push_front({key, std::make_shared<texture::Container>(std::move(made)), Clock::now()});
  return entries_.front().container;
}

}  // namespace databuild::serve
