#include "databuild/serve/page/packages/treemap.h"

#include <algorithm>

#include "core/text.h"

namespace databuild::serve {
namespace {

constexpr size_t kMostTiles = 100;
// Shared among the tiles by their bytes.
constexpr double kMostInnerTiles = 400;
constexpr size_t kMostFailuresNamed = 5;
constexpr uint32_t kNobody = UINT32_MAX;

// kNobody for an entry that is not a member.
uint32_t PlaceIn(const Package& package, uint32_t entry) {
  const std::vector<uint32_t>& members = package.members;
  if (entry < members.size() && members[entry] == entry) return entry;
  const auto found = std::lower_bound(members.begin(), members.end(), entry);
  return found != members.end() && *found == entry ? static_cast<uint32_t>(found - members.begin())
                                                   : kNobody;
}

}  // namespace

Treemap::Treemap(std::unique_ptr<const ManifestIndex> index) : index_(std::move(index)) {
  for (const Package& package : index_->packages()) {
    packages_.push_back(Sum(Tile::Kind::kPackage, package.name, package.members, std::nullopt));
    packages_.back().failed += index_->FileFailed(package);
  }
}

Treemap::Tile Treemap::TileOf(uint32_t entry) const {
  return {.type = index_->TypeOf(entry),
          .assets = 1,
          .bytes = index_->SizeOf(entry),
          .key = index_->PathOf(entry),
          .failed = index_->HasFailed(entry),
          .entry = entry};
}

Treemap::Tile Treemap::Sum(Tile::Kind kind, std::string_view key, std::span<const uint32_t> entries,
                           std::optional<uint16_t> only_type) const {
  Tile tile{.kind = kind, .key = key};
  std::vector<uint64_t> by_type(index_->types().size());
  for (const uint32_t entry : entries) {
    const uint16_t type = index_->TypeOf(entry);
    if (only_type && type != *only_type) continue;
    ++tile.assets;
    tile.bytes += index_->SizeOf(entry);
    tile.failed += index_->HasFailed(entry);
    by_type[type] += index_->SizeOf(entry);
    if (by_type[type] >= by_type[tile.type]) tile.type = type;
  }
  return tile;
}

Treemap::Tiles Treemap::ByType(const Package& package) const {
  Tiles tiles;
  for (const std::string& name : index_->types())
    tiles.push_back({Tile::Kind::kType, static_cast<uint16_t>(tiles.size()), 0, 0, name});
  for (const uint32_t member : package.members) {
    Tile& tile = tiles[index_->TypeOf(member)];
    ++tile.assets;
    tile.bytes += index_->SizeOf(member);
    tile.failed += index_->HasFailed(member);
  }
  return tiles;
}

Treemap::Tiles Treemap::ByFolder(const Package& package, std::optional<uint16_t> type,
                                 const std::string& folder) const {
  const std::string prefix = folder.empty() ? "" : Fold(folder) + "/";
  const auto depth = std::ranges::count(prefix, '/');
  const auto [first, last] = index_->Starting(prefix);
  auto member = std::ranges::lower_bound(package.members, first);
  const auto end = std::ranges::lower_bound(package.members, last);
  Tiles tiles;
  while (member != end) {
    const std::string_view folded = index_->FoldedOf(*member);
    const std::string_view path = index_->PathOf(*member);
    const size_t slash = folded.find('/', prefix.size());
    if (slash == folded.npos) {
      if (!type || index_->TypeOf(*member) == *type) tiles.push_back(TileOf(*member));
      ++member;
      continue;
    }
    // Folding can change a name's length, so the path is cut by its own slashes.
    size_t cut = path.find('/');
    for (ptrdiff_t i = 0; i < depth; ++i) cut = path.find('/', cut + 1);
    const auto next =
        std::lower_bound(member, end, index_->Starting(folded.substr(0, slash + 1)).second);
    tiles.push_back(Sum(Tile::Kind::kFolder, path.substr(0, cut), {member, next}, type));
    member = next;
  }
  return tiles;
}

const Treemap::ReferenceTree& Treemap::TreeOf(const Package& package) const {
  const std::lock_guard lock(mutex_);
  const auto [found, is_new] = trees_.try_emplace(&package);
  ReferenceTree& tree = found->second;
  if (!is_new) return tree;
  const std::vector<uint32_t>& members = package.members;
  tree.parents.assign(members.size(), kNobody);
  std::vector<uint32_t> order;
  size_t next = 0;
  const auto add_top = [&](uint32_t place) {
    tree.tops.push_back(tree.parents[place] = place);
    order.push_back(place);
  };
  const auto spread = [&] {
    for (; next < order.size(); ++next) {
      for (const uint32_t target : index_->references()[members[order[next]]]) {
        const uint32_t place = PlaceIn(package, target);
        if (place == kNobody || tree.parents[place] != kNobody) continue;
        tree.parents[place] = order[next];
        order.push_back(place);
      }
    }
  };
  // A glob makes roots of users and used alike, so those that no member refers to go first.
  for (const uint32_t root : package.roots) {
    const std::span<const uint32_t> users = index_->referrers()[root];
    if (std::none_of(users.begin(), users.end(),
                     [&](uint32_t user) { return PlaceIn(package, user) != kNobody; }))
      add_top(PlaceIn(package, root));
  }
  spread();
  for (const uint32_t root : package.roots) {
    if (const uint32_t place = PlaceIn(package, root); tree.parents[place] == kNobody) {
      add_top(place);
      spread();
    }
  }

  tree.assets.assign(members.size(), 1);
  tree.bytes.reserve(members.size());
  tree.failed.reserve(members.size());
  for (const uint32_t member : members) {
    tree.bytes.push_back(index_->SizeOf(member));
    tree.failed.push_back(index_->HasFailed(member));
  }
  for (auto place = order.rbegin(); place != order.rend(); ++place) {
    const uint32_t parent = tree.parents[*place];
    if (parent == *place) continue;
    tree.assets[parent] += tree.assets[*place];
    tree.bytes[parent] += tree.bytes[*place];
    tree.failed[parent] += tree.failed[*place];
  }
  return tree;
}

Treemap::Tiles Treemap::ByReference(const Package& package, const std::string& asset) const {
  const ReferenceTree& tree = TreeOf(package);
  Tiles tiles;
  const auto add = [&](uint32_t place) {
    const uint32_t entry = package.members[place];
    tiles.push_back({tree.assets[place] > 1 ? Tile::Kind::kReferrer : Tile::Kind::kAsset,
                     index_->TypeOf(entry), tree.assets[place], tree.bytes[place],
                     index_->PathOf(entry), tree.failed[place], entry});
  };
  if (asset.empty()) {
    tiles.reserve(tree.tops.size());
    for (const uint32_t top : tree.tops) add(top);
    return tiles;
  }
  const std::string folded = Fold(asset);
  const auto [entry, end] = index_->Starting(folded);
  const uint32_t parent =
      entry < end && index_->FoldedOf(entry) == folded ? PlaceIn(package, entry) : kNobody;
  if (parent == kNobody) return tiles;
  tiles.push_back(TileOf(entry));
  std::vector<uint32_t> children;
  for (const uint32_t target : index_->references()[entry]) {
    const uint32_t place = PlaceIn(package, target);
    if (place != kNobody && tree.parents[place] == parent) children.push_back(place);
  }
  std::sort(children.begin(), children.end());
  children.erase(std::unique(children.begin(), children.end()), children.end());
  for (const uint32_t child : children) add(child);
  return tiles;
}

Result<Treemap::Tiles> Treemap::TilesAt(const TreemapPlace& place) const {
  if (!place.package) return packages_;
  const Package* package = index_->FindPackage(*place.package);
  if (package == nullptr)
    return Error(codes::kNoSuchPackage, "there is no package '" + *place.package + "'",
                 "see `databuild package list`");
  if (place.by == "reference") return ByReference(*package, place.at);
  if (place.by == "size") return ByFolder(*package, std::nullopt, place.at);
  if (place.type.empty()) return ByType(*package);
  const auto& types = index_->types();
  return ByFolder(*package,
                  static_cast<uint16_t>(std::ranges::find(types, place.type) - types.begin()),
                  place.at);
}

Status Treemap::AddTiles(const TreemapPlace& place, size_t most, bool nests, Json& out) const {
  DB_ASSIGN(Tiles tiles, TilesAt(place));
  std::erase_if(tiles, [](const Tile& tile) { return tile.assets == 0 && tile.failed == 0; });
  const size_t first = std::min(place.skip, tiles.size());
  const size_t last = std::min(first + most, tiles.size());
  std::partial_sort(tiles.begin(), tiles.begin() + static_cast<ptrdiff_t>(last), tiles.end(),
                    [](const Tile& a, const Tile& b) {
                      return a.bytes != b.bytes ? a.bytes > b.bytes : a.key < b.key;
                    });
  uint64_t shown_bytes = 0;
  Tile rest;
  for (size_t i = first; i < tiles.size(); ++i) {
    (i < last ? shown_bytes : rest.bytes) += tiles[i].bytes;
    if (i < last) continue;
    rest.assets += tiles[i].assets;
    rest.failed += tiles[i].failed;
  }

  constexpr const char* kKinds[] = {"package", "type", "folder", "asset", "referrer"};
  Json list = Json::Array();
  for (size_t i = first; i < last; ++i) {
    const Tile& tile = tiles[i];
    Json json = Json::Object().Add("kind", kKinds[static_cast<int>(tile.kind)]);
    json.Add("key", tile.key).Add("type", index_->types()[tile.type]);
    json.Add("bytes", tile.bytes).Add("assets", tile.assets).Add("failed", tile.failed);
    if (tile.kind == Tile::Kind::kAsset && tile.failed > 0)
      json.Add("opens", index_->AssetOf(tile.entry));
    const auto share = static_cast<size_t>(kMostInnerTiles * static_cast<double>(tile.bytes) /
                                           static_cast<double>(std::max<uint64_t>(shown_bytes, 1)));
    if (nests && tile.kind != Tile::Kind::kAsset && share >= 4) {
      TreemapPlace inner = place;
      inner.skip = 0;
      if (tile.kind == Tile::Kind::kPackage) {
        inner = {place.by, std::string(tile.key)};
      } else {
        (tile.kind == Tile::Kind::kType ? inner.type : inner.at) = tile.key;
      }
      DB_TRY(AddTiles(inner, std::min(share, kMostTiles), false, json));
    }
    list.Push(std::move(json));
  }
  out.Add("tiles", std::move(list));
  if (last < tiles.size()) {
    Json json = Json::Object().Add("tiles", tiles.size() - last).Add("skip", last);
    json.Add("bytes", rest.bytes).Add("assets", rest.assets).Add("failed", rest.failed);
    out.Add("rest", std::move(json));
  }
  return {};
}

// By name too, since one that is small or never built may be far down among the tiles.
void Treemap::AddFailures(const TreemapPlace& place, Json& out) const {
  const Package* only = place.package ? index_->FindPackage(*place.package) : nullptr;
  std::map<std::string_view, uint64_t> sizes;
  for (const Package& package : index_->packages()) {
    if ((only == nullptr || only == &package) && index_->FileFailed(package))
      sizes[package.file] = UINT64_MAX;
  }
  for (uint32_t entry = 0; entry < index_->size(); ++entry) {
    if (index_->HasFailed(entry) && (only == nullptr || PlaceIn(*only, entry) != kNobody))
      sizes[index_->AssetOf(entry)] += index_->SizeOf(entry);
  }
  std::vector<std::pair<std::string_view, uint64_t>> largest(sizes.begin(), sizes.end());
  std::stable_sort(largest.begin(), largest.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  largest.resize(std::min(largest.size(), kMostFailuresNamed));
  Json paths = Json::Array();
  for (const auto& [path, bytes] : largest) paths.Push(path);
  out.Add("failures", std::move(paths)).Add("total_failures", sizes.size());
}

Result<Json> Treemap::Show(const TreemapPlace& place) const {
  if (place.by != "size" && place.by != "type" && place.by != "reference")
    return Error(codes::kUsage, "`by` is size, type or reference", "give one");
  Json json = Json::Object();
  DB_TRY(AddTiles(place, kMostTiles, true, json));
  AddFailures(place, json);
  return json;
}

}  // namespace databuild::serve
