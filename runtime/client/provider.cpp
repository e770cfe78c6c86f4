#include "runtime/client/provider.h"

namespace databuild::client {

SnapshotPointer Provider::Current() const {
  const std::lock_guard lock(mutex_);
  return current_;
}

void Provider::AwaitOtherThan(const SnapshotPointer& known, const std::stop_token& stop) const {
  std::unique_lock lock(mutex_);
  published_.wait(lock, stop, [&] { return current_ != known; });
}

void Provider::Show(SnapshotPointer snapshot) {
  const std::lock_guard lock(mutex_);
  current_.swap(snapshot);
  published_.notify_all();
}

Result<databuild_presence> Provider::PresenceOf(const std::string& package,
                                                const std::stop_token& stop) {
  const Result<Members> members = MembersOf(package, stop);
  if (!members.ok()) {
    const std::string& code = members.error().code;
    if (code == codes::kMissingKey) return DATABUILD_PACKAGE_LOCKED;
    if (code == codes::kMissingBundle || code == codes::kBadBundle) return DATABUILD_PACKAGE_ABSENT;
    return members.error();
  }
  DB_TRY(Refresh(stop));
  const SnapshotPointer snapshot = Current();
  size_t here = 0;
  for (const Guid guid : members->guids) {
    DB_ASSIGN(const ManifestEntry* entry, snapshot->Find(guid, stop));
    here += entry != nullptr && snapshot->HasLocally(*entry) ? 1 : 0;
  }
  if (members->complete && here == members->guids.size()) return DATABUILD_PACKAGE_PRESENT;
  return here > 0 ? DATABUILD_PACKAGE_PARTIAL : DATABUILD_PACKAGE_ABSENT;
}

Result<std::vector<Guid>> ParseGuids(const Json& list) {
  const Diagnostic damaged =
      Error(codes::kBadManifest, "a list of assets is damaged", "check the source");
  if (!list.is_array()) return damaged;
  std::vector<Guid> guids;
  guids.reserve(list.items.size());
  for (const Json& item : list.items) {
    const std::optional<Guid> guid = Guid::Parse(item.text);
    if (!guid) return damaged;
    guids.push_back(*guid);
  }
  return guids;
}

}  // namespace databuild::client
