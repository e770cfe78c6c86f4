#include "databuild/serve/page/asset_list.h"

#include <tbb/parallel_sort.h>

#include "core/path.h"
#include "core/text.h"
#include "databuild/serve/page/paging.h"
#include "databuild/serve/page/path_query.h"

namespace databuild::serve {
namespace {

Json Listed(Engine& engine, const LiveSet& live, const std::vector<AssetKey>& keys) {
  Json list = Json::Array();
  for (const AssetKey key : keys) {
    const Asset* asset = engine.graph.assets.Find(key);
    if (asset == nullptr) continue;
    const std::optional<CompiledRow> row = live.RowOf(engine, *asset);
    list.Push(Json::Object()
                  .Add("path", asset->file.path)
                  .Add("type", engine.graph.BuilderOf(*asset).info().type)
                  .Add("version", asset->source_hash.Hex())
                  .Add("failed", asset->IsBlocked() || (row && row->failed()))
                  .Add("bytes", row && !row->failed() ? Json(row->result.size) : Json()));
  }
  return list;
}

}  // namespace

void AssetList::Update(Engine& engine) {
  AssetTable& table = engine.graph.assets;
  const Bytes database = DatabaseIdentity(engine);
  const int64_t before = std::exchange(generation_, table.next_generation() - 1);
  const bool is_new = std::exchange(database_, database) != database || generation_ < before;
  if (!is_new && generation_ == before) return;
  std::vector<Item> added;
  const auto add = [&](const Asset& asset) {
    added.push_back({Fold(asset.file.path), asset.key, asset.traits->type, asset.kind});
  };
  const auto keys_since = [&](int64_t generation) {
    std::vector<AssetKey> keys;
    for (const auto& [group, state] : table.groups()) {
      if (state.generation <= generation) continue;
      const std::vector<AssetKey> changed = table.ChangedSince(group, generation);
      keys.insert(keys.end(), changed.begin(), changed.end());
    }
    tbb::parallel_sort(keys);
    return keys;
  };
  if (is_new) {
    items_.clear();
    table.ForEachSaved(add);
  } else {
    const std::vector<AssetKey> changed = keys_since(before);
    std::erase_if(items_,
                  [&](const Item& item) { return std::ranges::binary_search(changed, item.key); });
    for (const AssetKey key : changed) {
      if (const Asset* asset = table.Find(key)) add(*asset);
    }
  }
  tbb::parallel_sort(added);
  const auto first_added = items_.insert(items_.end(), std::make_move_iterator(added.begin()),
                                         std::make_move_iterator(added.end()));
  std::inplace_merge(items_.begin(), first_added, items_.end());

  // A removal leaves no row to find.
  int64_t assets = 0;
  for (const auto& [group, state] : table.groups()) assets += state.assets;
  if (assets != std::ssize(items_)) {
    const std::vector<AssetKey> all = keys_since(0);
    std::erase_if(items_,
                  [&](const Item& item) { return !std::ranges::binary_search(all, item.key); });
  }
  if (!engine.branch->status().ok()) database_.clear();
}

Json AssetList::Search(Engine& engine, const LiveSet& live, std::string_view query,
                       std::string_view type, size_t skip) {
  Update(engine);
  const std::optional<Guid> guid = Guid::Parse(Trim(query));
  const PathQuery words(query);
  std::set<TypeId> types;
  for (const Builder* builder : engine.graph.builders.All()) {
    if (builder->info().type == type) types.insert(builder->info().type_id);
  }
  std::vector<AssetKey> found;
  for (const Item& item : items_) {
    const bool can_be_named = item.kind == AssetKind::kFile || item.kind == AssetKind::kImported;
    if ((type.empty() || (can_be_named && types.contains(item.type))) &&
        (guid == Guid::Make(item.type, IdOf(item.key)) || words.Matches(item.folded)))
      found.push_back(item.key);
  }
  const size_t total = KeepPage(found, skip);
  return Json::Object().Add("total", total).Add("assets", Listed(engine, live, found));
}

Json AssetList::Folder(Engine& engine, const LiveSet& live, const std::string& folder,
                       size_t skip) {
  Update(engine);
  const std::string prefix = folder.empty() ? "" : Fold(folder) + "/";
  struct Inner {
    std::string_view folded;
    AssetKey first = 0;
    size_t files = 0;
  };
  std::vector<Inner> inner;
  std::vector<AssetKey> files;
  for (auto item = std::ranges::lower_bound(items_, prefix, {}, &Item::folded);
       item != items_.end() && item->folded.starts_with(prefix); ++item) {
    if (item->kind != AssetKind::kFile) continue;
    const size_t slash = item->folded.find('/', prefix.size());
    if (slash == std::string::npos) {
      files.push_back(item->key);
      continue;
    }
    const std::string_view name(item->folded.data(), slash);
    if (inner.empty() || inner.back().folded != name) inner.push_back({name, item->key});
    ++inner.back().files;
  }

  const size_t total_folders = KeepPage(inner, skip);
  const size_t total_files = KeepPage(files, skip - std::min(skip, total_folders));
  files.resize(std::min(files.size(), kPageOfRows - inner.size()));
  Json folders = Json::Array();
  for (const Inner& each : inner) {
    const Asset* first = engine.graph.assets.Find(each.first);
    if (first == nullptr) continue;
    // As the disk spells it.
    const std::string_view name =
        Split(first->file.path, '/')[static_cast<size_t>(std::ranges::count(prefix, '/'))];
    folders.Push(Json::Object().Add("path", JoinPath(folder, name)).Add("files", each.files));
  }
  return Json::Object()
      .Add("total", total_folders + total_files)
      .Add("folders", std::move(folders))
      .Add("assets", Listed(engine, live, files));
}

}  // namespace databuild::serve
