#include <unordered_map>

#include "core/path.h"
#include "core/platform/file.h"
#include "core/platform/folder.h"
#include "core/platform/mapped_file.h"
#include "core/text.h"
#include "formats/bundle_versions.h"
#include "formats/catalog_file.h"
#include "runtime/bundle_reader.h"
#include "runtime/client/errors.h"
#include "runtime/client/provider.h"

namespace databuild::client {
namespace {

using runtime::BundleKey;
using runtime::BundleStatus;

constexpr std::string_view kListPrefix = "#package/";
constexpr std::string_view kListSuffix = ".json";
constexpr char kRestore[] = "install the bundles again";

Diagnostic Damaged(const std::string& name) {
  return Error(codes::kBadBundle, "'" + name + "' is damaged, or from another build", kRestore);
}

Result<MappedFile> Map(const std::string& folder, const std::string& name,
                       const CatalogEntry& listed) {
  const std::string path = JoinPath(folder, name);
  if (!IsFile(path))
    return Error(codes::kMissingBundle, "'" + name + "' is not installed", kRestore);
  DB_ASSIGN(MappedFile file, MappedFile::Open(path));
  if (EntryOf(file.bytes()) != listed) return Damaged(name);
  return file;
}

// A bundle that is missing, damaged or locked leaves the others to be read.
class BundleSnapshot final : public Snapshot {
 public:
  BundleSnapshot(const std::string& folder, const Catalog& catalog,
                 const std::vector<BundleKey>& keys)
      : Snapshot(Sha256(EncodeCatalog(catalog))) {
    for (const auto& [name, listed] : catalog) {
      if (const Status added = Add(name, Map(folder, name, listed), keys); !added.ok())
        faults_.emplace(name, added.error());
    }
  }

  Result<const ManifestEntry*> Find(Guid guid, const std::stop_token&) const override {
    const auto found = entries_.find(guid);
    return found != entries_.end() ? &found->second : nullptr;
  }
  Result<const ManifestEntry*> FindPath(const std::string& folded,
                                        const std::stop_token&) const override {
    return FindPathAtHand(folded);
  }
  const ManifestEntry* FindPathAtHand(const std::string& folded) const override {
    const auto found = by_path_.find(folded);
    return found != by_path_.end() ? found->second : nullptr;
  }

  Diagnostic Lacks(const std::string& name) const override {
    for (const auto& [bundle, fault] : faults_) {
      if (fault.code != codes::kMissingBundle) return fault.In(name);
    }
    if (locked_) return Locked(name);
    return Error(codes::kNoSuchAsset, "'" + name + "' is in no bundle that is installed",
                 "see `databuild package why PATH`");
  }

  Result<Bytes> Read(const ManifestEntry& entry, const std::stop_token& stop) const override {
    Bytes bytes;
    const BundleStatus status = reader_.Stream(entry.guid.value, [&](ByteView piece) {
      bytes += piece;
      return !stop.stop_requested();
    });
    if (status == BundleStatus::kStopped) return Cancelled();
    if (status != BundleStatus::kOk || bytes.size() != entry.size) return Damaged(entry.path);
    return bytes;
  }

  bool HasLocally(const ManifestEntry&) const override { return true; }

  // A key can put back a weak reference in any asset.
  std::vector<GuidRange> ChangedIn(const Snapshot&) const override { return {{{0}, {UINT64_MAX}}}; }

  Result<Members> MembersOf(const std::string& package) const {
    const ManifestEntry* entry = FindPathAtHand(Fold(std::string(kListPrefix) + package + ".json"));
    if (entry == nullptr) {
      const auto fault = faults_.find(package + std::string(bundle::kSuffix));
      if (fault != faults_.end()) return fault->second;
      return locked_ ? Locked(package) : NoSuchPackage(package);
    }
    DB_ASSIGN(const Bytes bytes, Read(*entry, {}));
    const Result<Json> list = ParseJsonText(bytes);
    if (!list.ok()) return Damaged(entry->path);
    DB_ASSIGN(std::vector<Guid> guids, ParseGuids((*list)["assets"]));
    return Members{std::move(guids)};
  }

  std::vector<std::string> PackageNames() const {
    std::vector<std::string> names = packages_;
    for (const auto& [bundle, fault] : faults_) {
      // A plain package's bundle has its name. One under a key has that key's id.
      const std::string name = bundle.substr(0, bundle.size() - bundle::kSuffix.size());
      if (name != "shared" && !Hash::Parse(name)) names.push_back(name);
    }
    std::ranges::sort(names);
    return names;
  }

 private:
  static Diagnostic Locked(const std::string& name) {
    return Error(codes::kMissingKey, "'" + name + "' is in no open bundle, and some are locked",
                 "add their keys");
  }

  Status Add(const std::string& name, Result<MappedFile> file, const std::vector<BundleKey>& keys) {
    DB_TRY(file);
    const BundleStatus status = reader_.Add(files_.emplace_back(*std::move(file)).bytes(), keys);
    locked_ = locked_ || status == BundleStatus::kLocked;
    if (status == BundleStatus::kLocked) return {};
    DB_TRY(RefuseNewerShippedFile(files_.back().bytes()));
    std::vector<runtime::BundleEntry> listed;
    if (status != BundleStatus::kOk || reader_.bundles().back().List(listed) != BundleStatus::kOk)
      return Damaged(name);
    for (const auto& [guid, size, path] : listed) {
      const auto [place, added] =
          entries_.try_emplace({guid}, ManifestEntry{.guid = {guid}, .path = path, .size = size});
      by_path_.emplace(Fold(path), &place->second);
      if (added && path.starts_with(kListPrefix) && path.ends_with(kListSuffix))
        packages_.push_back(
            path.substr(kListPrefix.size(), path.size() - kListPrefix.size() - kListSuffix.size()));
    }
    return {};
  }

  std::vector<MappedFile> files_;
  runtime::BundleReader reader_;
  std::unordered_map<Guid, ManifestEntry> entries_;
  std::unordered_map<std::string, const ManifestEntry*> by_path_;
  std::vector<std::string> packages_;
  /// By the bundle's file name.
  std::map<std::string, Diagnostic> faults_;
  bool locked_ = false;
};

class BundleProvider final : public Provider {
 public:
  BundleProvider(std::string folder, Catalog catalog)
      : folder_(std::move(folder)), catalog_(std::move(catalog)) {
    Reopen();
  }

  bool live() const override { return false; }
  Status Refresh(const std::stop_token&) override { return {}; }
  Result<std::vector<Result<Members>>> Build(const std::vector<Target>&,
                                             const std::stop_token&) override {
    return Error(codes::kUsage, "bundles build nothing", "open a server");
  }
  Result<std::vector<std::string>> PackageNames(const std::stop_token&) override {
    return Bundles()->PackageNames();
  }
  Result<Members> MembersOf(const std::string& package, const std::stop_token&) override {
    return Bundles()->MembersOf(package);
  }

  Status AddKey(std::string_view text) override {
    const std::optional<BundleKey> key = BundleKey::Parse(text);
    if (!key) return Error(codes::kBadKey, "this is not a key", "give the 64 digits of a key file");
    if (!catalog_.contains(ToHex(bundle::BytesOf(key->id())) + std::string(bundle::kSuffix)))
      return Error(codes::kWrongKey, "this key opens none of the bundles",
                   "check that it is this game's");
    const std::lock_guard lock(adding_);
    keys_.push_back(*key);
    Reopen();
    return {};
  }

 private:
  void Reopen() { Show(std::make_shared<BundleSnapshot>(folder_, catalog_, keys_)); }
  std::shared_ptr<const BundleSnapshot> Bundles() const {
    return std::static_pointer_cast<const BundleSnapshot>(Current());
  }

  const std::string folder_;
  const Catalog catalog_;
  std::mutex adding_;
  std::vector<BundleKey> keys_;  // Guarded by adding_.
};

}  // namespace

Result<std::unique_ptr<Provider>> OpenBundles(const std::string& folder) {
  DB_ASSIGN(const Bytes bytes, ReadFile(JoinPath(folder, kCatalogName)));
  DB_TRY(RefuseNewerShippedFile(bytes));
  std::optional<Catalog> catalog = DecodeCatalog(bytes);
  if (!catalog) return Damaged(kCatalogName);
  return std::unique_ptr<Provider>(std::make_unique<BundleProvider>(folder, *std::move(catalog)));
}

}  // namespace databuild::client
