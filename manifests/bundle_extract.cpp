#include "manifests/bundle_extract.h"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <map>

#include "core/text.h"
#include "manifests/output_folder.h"

namespace databuild {
namespace {

bool IsSafe(const std::string& path) {
  for (const std::string_view segment : Split(path, '/')) {
    if (segment.empty() || segment == "." || segment == ".." || segment == kOutputMarker)
      return false;
  }
  return !path.empty() && path.find('\0') == std::string::npos;
}

Result<std::map<std::string, Guid>> AssetsByPath(const BundleFolder& bundles) {
  DB_ASSIGN(const auto assets, bundles.List());
  std::map<std::string, Guid> by_path;
  for (const BundledAsset& asset : assets) {
    if (!IsSafe(asset.path)) {
      return Error("bad-path",
                   fmt::format("'{}' is not a path inside the folder", Printable(asset.path)),
                   "extract only bundles that DataBuild wrote")
          .In(asset.bundle);
    }
    if (by_path.emplace(asset.path, asset.guid).first->second != asset.guid)
      by_path.emplace(asset.path + "." + asset.guid.ToString(), asset.guid);
  }
  return by_path;
}

Status WriteAsset(const BundleFolder& bundles, Guid guid, const std::string& path) {
  DB_ASSIGN(AtomicFile file, AtomicFile::Create(path));
  DB_TRY(bundles.Stream(guid, [&](ByteView piece) { return file.Append(piece); }));
  return file.Publish(Durability::kLazy);
}

}  // namespace

Result<size_t> ExtractBundles(const BundleFolder& bundles, const std::string& out,
                              Leftovers leftovers) {
  DB_ASSIGN(const auto assets, AssetsByPath(bundles));
  DB_ASSIGN(OutputFolder folder, OutputFolder::Open(out));
  std::vector<std::pair<Guid, std::string>> files;
  for (const auto& [name, guid] : assets) {
    DB_ASSIGN(std::string path, folder.Claim(name));
    files.emplace_back(guid, std::move(path));
  }
  // First, since a leftover file may be where a folder now belongs.
  if (leftovers == Leftovers::kRemove) DB_TRY(folder.RemoveUnclaimed());
  std::vector<Status> statuses(files.size());
  tbb::parallel_for(size_t{0}, files.size(), [&](size_t index) {
    statuses[index] = WriteAsset(bundles, files[index].first, files[index].second);
  });
  for (const Status& status : statuses) DB_TRY(status);
  return files.size();
}

}  // namespace databuild
