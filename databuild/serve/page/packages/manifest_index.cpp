#include "databuild/serve/page/packages/manifest_index.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <unordered_map>

#include "core/text.h"
#include "core/wire.h"

namespace databuild::serve {
namespace {

using Edges = std::vector<std::pair<uint32_t, uint32_t>>;

// The first number below `count` that `is_before` refuses.
template <typename IsBefore>
uint32_t FirstNot(uint32_t count, const IsBefore& is_before) {
  uint32_t first = 0;
  for (uint32_t last = count; first < last;) {
    const uint32_t middle = first + (last - first) / 2;
    if (is_before(middle)) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return first;
}

Adjacency Gather(const Edges& edges, uint32_t entries, bool reversed) {
  Adjacency lists{std::vector<uint32_t>(entries + 1), std::vector<uint32_t>(edges.size())};
  for (const auto& [from, to] : edges) ++lists.starts[reversed ? to : from];
  std::partial_sum(lists.starts.begin(), lists.starts.end(), lists.starts.begin());
  for (auto edge = edges.rbegin(); edge != edges.rend(); ++edge) {
    const auto [from, to] = *edge;
    lists.targets[--lists.starts[reversed ? to : from]] = reversed ? from : to;
  }
  return lists;
}

std::vector<uint32_t> InNone(const std::vector<Package>& packages, uint32_t entries) {
  std::vector<bool> taken(entries);
  for (const Package& package : packages) {
    for (const uint32_t member : package.members) taken[member] = true;
  }
  std::vector<uint32_t> left;
  for (uint32_t entry = 0; entry < entries; ++entry) {
    if (!taken[entry]) left.push_back(entry);
  }
  return left;
}

std::vector<ManifestEntry> LostParts(const LastGoods& goods) {
  std::vector<ManifestEntry> parts;
  for (const auto& [guid, good] : goods) {
    if (!good.lost_with.empty()) parts.emplace_back(good.entry).failed = true;
  }
  return parts;
}

}  // namespace

class ManifestIndex::Graph final : public AssetGraph {
 public:
  Graph(const ManifestIndex& index, const Shards& shards) : index_(index) {
    for (const IndexShard* shard : shards) {
      for (const auto& [folded, guid] : shard->sources)
        sources_.emplace_back(folded, *index.Find(guid));
    }
    std::sort(sources_.begin(), sources_.end());
  }

  uint32_t size() const override { return index_.size(); }

  std::vector<uint32_t> Ids() const override {
    std::vector<uint32_t> ids(size());
    for (const auto& [guid, entry] : index_.guids_) ids[entry] = guid.id();
    return ids;
  }

  void AddReferences(uint32_t asset, std::vector<uint32_t>& out) const override {
    const std::span<const uint32_t> targets = index_.references_[asset];
    out.insert(out.end(), targets.begin(), targets.end());
  }

  void AddMatches(const PathPattern& pattern, std::vector<uint32_t>& out) const override {
    for (auto [entry, end] = index_.Starting(pattern.prefix); entry < end; ++entry) {
      if (pattern.Matches(index_.FoldedOf(entry))) out.push_back(entry);
    }
    auto source = std::lower_bound(sources_.begin(), sources_.end(), std::pair(pattern.prefix, 0U));
    for (; source != sources_.end() && source->first.starts_with(pattern.prefix); ++source) {
      if (pattern.Matches(source->first)) out.push_back(source->second);
    }
  }

 private:
  const ManifestIndex& index_;
  std::vector<std::pair<std::string, uint32_t>> sources_;
};

Result<std::unique_ptr<ManifestIndex>> ManifestIndex::Make(
    const ManifestReader& manifest, const LastGoods& goods,
    const std::function<Result<PackageRules>()>& rules, const ManifestIndex* previous) {
  const Bytes mending(Sha256(Encode(goods)).view());
  std::map<Digest, std::shared_ptr<const IndexShard>> held;
  Shards shards;
  for (const ManifestType& type : manifest.root().types) {
    for (const ManifestShard& listed : type.shards) {
      const Digest key = listed.failed > 0 ? Sha256(Encode(listed.digest, mending)) : listed.digest;
      if (previous != nullptr && previous->shards_.contains(key)) {
        held[key] = previous->shards_.at(key);
      } else {
        DB_ASSIGN(std::vector<ManifestEntry> entries, manifest.ReadShard(listed));
        held[key] = std::make_shared<IndexShard>(std::move(entries), goods);
      }
      shards.push_back(held[key].get());
    }
  }
  shards.push_back((held[Digest{}] = std::make_shared<IndexShard>(LostParts(goods), goods)).get());

  WireWriter shape;
  for (const IndexShard* shard : shards) shape.Add(shard->names);
  const Hash names = Hash128(shape.bytes());
  for (const IndexShard* shard : shards) shape.Add(shard->links);
  const Hash links = Hash128(shape.bytes());

  const bool same_names = previous != nullptr && previous->names_ == names;
  auto index =
      same_names ? std::make_unique<ManifestIndex>(*previous) : std::make_unique<ManifestIndex>();
  index->digest_ = manifest.digest();
  index->shards_ = std::move(held);
  index->names_ = names;
  if (!same_names) index->Number(shards);
  index->Fill(shards, manifest.root(), goods);
  const bool same_links = std::exchange(index->links_, links) == links;
  if (!same_links) index->Link(shards);
  DB_ASSIGN(const PackageRules read, rules());
  if (std::exchange(index->rules_, read.fingerprint) != read.fingerprint || !same_links)
    DB_TRY(index->AddPackages(shards, manifest.store(), read));
  return index;
}

void ManifestIndex::Number(const Shards& shards) {
  struct Key {
    std::string_view folded;
    uint32_t row = 0;
  };
  std::string folded;
  std::vector<size_t> starts = {0};
  for (const IndexShard* shard : shards) {
    uint32_t start = 0;
    for (const IndexShard::Row& row : shard->rows) {
      folded += Fold(std::string_view(shard->paths).substr(start, row.path_end - start));
      start = row.path_end;
      starts.push_back(folded.size());
      guids_.emplace_back(row.guid, 0);
    }
  }
  std::vector<Key> keys(guids_.size());
  for (uint32_t i = 0; i < keys.size(); ++i)
    keys[i] = {std::string_view(folded).substr(starts[i], starts[i + 1] - starts[i]), i};
  std::sort(keys.begin(), keys.end(),
            [](const Key& a, const Key& b) { return a.folded < b.folded; });

  entry_of_row_.resize(keys.size());
  folded_.reserve(folded.size());
  folded_starts_.reserve(keys.size() + 1);
  for (uint32_t entry = 0; entry < keys.size(); ++entry) {
    entry_of_row_[keys[entry].row] = guids_[keys[entry].row].second = entry;
    folded_starts_.push_back(folded_.size());
    folded_.append(keys[entry].folded);
  }
  folded_starts_.push_back(folded_.size());
  // Only the last shard, of lost parts, is out of order.
  std::inplace_merge(guids_.begin(), guids_.end() - std::ssize(shards.back()->rows), guids_.end());
}

void ManifestIndex::Fill(const Shards& shards, const ManifestRoot& root, const LastGoods& goods) {
  types_.clear();
  std::vector<uint16_t> places(Guid::kMaxType + 1, UINT16_MAX);
  const auto add_type = [&](TypeId id, const std::string& name) {
    if (places[id] != UINT16_MAX) return;
    places[id] = static_cast<uint16_t>(types_.size());
    types_.push_back(name);
  };
  for (const ManifestType& type : root.types) add_type(type.id, type.name);
  lost_with_.clear();
  for (const auto& [guid, good] : goods) {
    const std::optional<uint32_t> entry = Find(guid);
    if (!entry || good.lost_with.empty()) continue;
    add_type(guid.type(), good.type);
    lost_with_[*entry] = good.lost_with;
  }

  paths_.resize(guids_.size());
  sizes_.resize(guids_.size());
  failed_.resize(guids_.size());
  type_places_.resize(guids_.size());
  auto entry = entry_of_row_.begin();
  for (const IndexShard* shard : shards) {
    uint32_t start = 0;
    for (const IndexShard::Row& row : shard->rows) {
      paths_[*entry] = std::string_view(shard->paths).substr(start, row.path_end - start);
      start = row.path_end;
      sizes_[*entry] = row.size;
      failed_[*entry] = row.failed;
      type_places_[*entry++] = places[row.guid.type()];
    }
  }
}

void ManifestIndex::Link(const Shards& shards) {
  Edges edges;
  size_t place = 0;
  for (const IndexShard* shard : shards) {
    uint32_t reference = 0;
    for (const IndexShard::Row& row : shard->rows) {
      const uint32_t from = entry_of_row_[place++];
      for (; reference < row.references_end; ++reference) {
        const std::optional<uint32_t> to = Find(shard->references[reference]);
        if (to && *to != from) edges.emplace_back(from, *to);
      }
    }
  }
  references_ = Gather(edges, size(), false);
  referrers_ = Gather(edges, size(), true);
}

Status ManifestIndex::AddPackages(const Shards& shards, BlobStore& store,
                                  const PackageRules& rules) {
  std::vector<ManifestEntry> definers;
  for (const IndexShard* shard : shards)
    definers.insert(definers.end(), shard->definers.begin(), shard->definers.end());
  failed_files_.clear();
  std::vector<PackageSource> sources;
  for (ManifestEntry& entry : definers) {
    if (entry.failed && !entry.package) failed_files_.insert(entry.guid.id());
    entry.failed = entry.failed && !entry.package && !store.Has(entry.digest);
    sources.push_back({&entry, Find(entry.guid).value_or(0)});
  }
  DB_ASSIGN(ResolvedPackages resolved,
            ResolvePackages(Graph(*this, shards), sources, store, *rules.guards, rules.date));
  packages_.clear();
  left_out_.clear();
  for (Package& package : resolved.packages)
    (package.left_out ? left_out_ : packages_).push_back(std::move(package));
  for (const ManifestEntry& entry : definers) {
    if (entry.failed) packages_.push_back({NamedFor(entry.path, entry.guid.id())});
  }
  if (const std::vector<uint32_t> left = InNone(packages_, size()); !left.empty())
    packages_.push_back({{}, left, left});
  return {};
}

const Package* ManifestIndex::FindPackage(std::string_view name) const {
  const auto found = std::ranges::find(packages_, name, &Package::name);
  return found != packages_.end() ? &*found : nullptr;
}

std::string_view ManifestIndex::AssetOf(uint32_t entry) const {
  const auto lost = lost_with_.find(entry);
  return lost != lost_with_.end() ? lost->second : paths_[entry];
}

std::optional<uint32_t> ManifestIndex::Find(Guid guid) const {
  const auto found = std::ranges::lower_bound(guids_, guid, {}, &std::pair<Guid, uint32_t>::first);
  if (found == guids_.end() || found->first != guid) return std::nullopt;
  return found->second;
}

std::optional<uint64_t> ManifestIndex::LastGoodSize(Guid guid) const {
  const std::optional<uint32_t> entry = Find(guid);
  if (!entry || (failed_[*entry] && sizes_[*entry] == 0)) return std::nullopt;
  return sizes_[*entry];
}

std::pair<uint32_t, uint32_t> ManifestIndex::Starting(std::string_view folded) const {
  const auto start = [&](uint32_t entry) { return FoldedOf(entry).substr(0, folded.size()); };
  return {FirstNot(size(), [&](uint32_t entry) { return start(entry) < folded; }),
          FirstNot(size(), [&](uint32_t entry) { return start(entry) <= folded; })};
}

std::vector<uint32_t> ManifestIndex::ChainTo(const Package& package, uint32_t member) const {
  // Backwards from the member, as a package may have a million roots.
  std::unordered_map<uint32_t, uint32_t> leads_to = {{member, member}};
  std::vector<uint32_t> queue = {member};
  for (size_t next = 0; next < queue.size(); ++next) {
    const uint32_t entry = queue[next];
    if (std::binary_search(package.roots.begin(), package.roots.end(), entry)) {
      std::vector<uint32_t> chain = {entry};
      while (chain.back() != member) chain.push_back(leads_to[chain.back()]);
      return chain;
    }
    for (const uint32_t user : referrers_[entry]) {
      if (std::binary_search(package.members.begin(), package.members.end(), user) &&
          leads_to.emplace(user, entry).second)
        queue.push_back(user);
    }
  }
  return {};
}

}  // namespace databuild::serve
