#pragma once
#include <string>
#include <vector>

#include "core/guid.h"
#include "core/platform/file.h"
#include "core/platform/mapped_file.h"
#include "manifests/bundles/keys.h"
#include "runtime/bundle_reader.h"

namespace databuild {

struct BundledAsset {
  Guid guid;
  std::string path;
  /// Decompressed.
  uint64_t size = 0;
  /// The file's name, with its suffix.
  std::string bundle;
  bool encrypted = false;
};

/// Published bundles, as a player with some keys sees them. Threads may share one.
class BundleFolder {
 public:
  /// `path` is a folder, or one .bundle file. The ring need not outlive the result. Errors:
  /// codes::kNoBundles, codes::kMissingBundle and codes::kBadBundle.
  static Result<BundleFolder> Open(const std::string& path, const KeyRing& keys);

  /// By bundle, then GUID. An asset that is stored under several keys is listed for each.
  Result<std::vector<BundledAsset>> List() const;
  /// With weak references into the open encrypted bundles put back.
  Status Stream(Guid guid, const ByteSink& sink) const;
  /// Checks every byte; Open has checked the locked bundles, by their digests. Refuses a bundle
  /// that the catalog does not list.
  Status Verify() const;

  /// The file names of the bundles that were opened, and of those that no key opens.
  const std::vector<std::string>& opened() const { return opened_; }
  const std::vector<std::string>& locked() const { return locked_; }

 private:
  BundleFolder() = default;
  Status Add(const std::string& name, MappedFile file, const KeyRing& keys);

  std::string folder_;
  bool has_catalog_ = false;
  runtime::BundleReader reader_;
  std::vector<std::string> opened_;
  std::vector<std::string> locked_;
  std::vector<MappedFile> files_;
};

}  // namespace databuild
