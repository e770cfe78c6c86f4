// Reading assets from bundles. Link DataBuild::bundles.
#pragma once
#include <map>
#include <unordered_map>

#include "runtime/bundle_file.h"

namespace databuild::runtime {

/// Several bundles, read as one. Safe on any bytes. Threads may share one between calls to Add.
class BundleReader {
 public:
  /// `bytes` is a whole file, usually mapped, and must outlive the reader. A bundle that is not
  /// kOk is passed over; one that is kLocked can be added again once its key is known. From the
  /// second bundle on, it reads their lists of assets, so that a read opens only the right bundle.
  [[nodiscard]] BundleStatus Add(std::string_view bytes, std::span<const BundleKey> keys = {});

  /// From the first bundle that has the asset, with its weak references into the encrypted bundles
  /// that were added put back. Pieces may have been given before kDamaged is returned.
  [[nodiscard]] BundleStatus Stream(uint64_t guid, const PieceSink& sink) const;
  /// Replaces `bytes`, which are empty after a failure.
  [[nodiscard]] BundleStatus Read(uint64_t guid, std::string& bytes) const;

  /// Those that were added, in order.
  const std::vector<BundleFile>& bundles() const { return bundles_; }

 private:
  void Index(size_t number);

  std::vector<BundleFile> bundles_;
  /// By GUID: the first bundle that lists it.
  std::unordered_map<uint64_t, size_t> holders_;
  /// Those whose lists are not in holders_, in order: a lone bundle, and any with a damaged list.
  std::vector<size_t> unlisted_;
  /// Targets, by holder and offset.
  std::map<std::pair<uint64_t, uint64_t>, uint64_t> fixups_;
};

}  // namespace databuild::runtime
