#include "manifests/bundles/bundle_extract.h"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <set>

#include "core/text.h"

namespace databuild {
namespace {

bool IsSafe(const std::string& path) {
  for (const std::string_view segment : Split(path, '/')) {
    if (segment.empty() || segment == "." || segment == ".." || segment == kOutputMarker)
      return false;
  }
  return !path.empty() && path.find('\0') == std::string::npos;
}

Result<std::vector<std::pair<std::string, Guid>>> FilesOf(const BundleFolder& bundles) {
  DB_ASSIGN(const auto assets, bundles.List());
  // An asset may be stored under several keys.
  std::set<std::pair<std::string, Guid>> distinct;
  for (const BundledAsset& asset : assets) {
    if (!IsSafe(asset.path)) {
      return Error(codes::kBadPath,
                   fmt::format("'{}' is not a path inside the folder", Printable(asset.path)),
                   "extract only bundles that DataBuild wrote")
          .In(asset.bundle);
    }
    distinct.emplace(asset.path, asset.guid);
  }
  std::vector files(distinct.begin(), distinct.end());
  SettleFileNames(files, "");
  return files;
}

Status PutAsset(const BundleFolder& bundles, Guid guid, const std::string& name,
                OutputFolder& folder) {
  Sha256Stream hasher;
  DB_TRY(bundles.Stream(guid, [&](ByteView piece) {
    hasher.Update(piece);
    return Status();
  }));
  DB_TRY(folder.Put(name, hasher.Finish(),
                    [&](const ByteSink& sink) { return bundles.Stream(guid, sink); }));
  return {};
}

}  // namespace

Result<size_t> ExtractBundles(const BundleFolder& bundles, const std::string& out,
                              Leftovers leftovers) {
  DB_ASSIGN(const auto files, FilesOf(bundles));
  DB_ASSIGN(const auto folder, OutputFolder::Open(out));
  std::vector<Status> statuses(files.size());
  tbb::parallel_for(size_t{0}, files.size(), [&](size_t index) {
    statuses[index] = PutAsset(bundles, files[index].second, files[index].first, *folder);
  });
  for (const Status& status : statuses) DB_TRY(status);
  DB_TRY(folder->Commit(leftovers));
  return files.size();
}

}  // namespace databuild
