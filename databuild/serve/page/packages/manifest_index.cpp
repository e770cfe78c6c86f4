#include "databuild/serve/page/packages/manifest_index.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <unordered_map>

#include "core/text.h"
#include "formats/package_file.h"

namespace databuild::serve {

struct ManifestIndex::Shard {
  struct Row {
    Guid guid;
    uint64_t size = 0;
    uint32_t path_end = 0;
    uint32_t references_end = 0;
  };

  explicit Shard(std::vector<ManifestEntry> entries) {
    rows.reserve(entries.size());
    for (ManifestEntry& entry : entries) {
      bytes += entry.size;
      const bool is_package_file = entry.guid.type() == kPackageTypeNumber;
      if (!is_package_file) {
        paths += entry.path;
        for (const ManifestReference& reference : entry.references) {
          if (!reference.weak) references.push_back(reference.target);
        }
        rows.push_back({entry.guid, entry.size, static_cast<uint32_t>(paths.size()),
                        static_cast<uint32_t>(references.size())});
        if (!entry.source.empty()) sources.emplace_back(Fold(entry.source), entry.guid);
      }
      if (is_package_file || entry.package) definers.push_back(std::move(entry));
    }
    paths.shrink_to_fit();
    references.shrink_to_fit();
  }

  std::vector<Row> rows;
  std::string paths;
  std::vector<Guid> references;
  /// Folded. A package's root may name the chosen file instead of the base.
  std::vector<std::pair<std::string, Guid>> sources;
  /// Package files, and assets that a schema makes packages of.
  std::vector<ManifestEntry> definers;
  uint64_t bytes = 0;
};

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

}  // namespace

class ManifestIndex::Graph final : public AssetGraph {
 public:
  Graph(const ManifestIndex& index, const Shards& shards) : index_(index) {
    for (const Shard* shard : shards) {
      for (const auto& [folded, guid] : shard->sources)
        sources_.emplace_back(folded, *index.Find(guid));
    }
    std::sort(sources_.begin(), sources_.end());
  }

  uint32_t size() const override { return index_.size(); }

  std::vector<uint32_t> Ids() const override {
    std::vector<uint32_t> ids(size());
    for (uint32_t place = 0; place < size(); ++place)
      ids[index_.entry_of_guid_[place]] = index_.guids_[place].id();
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

Result<std::unique_ptr<ManifestIndex>> ManifestIndex::Make(const ManifestReader& manifest,
                                                           const SourceGuards& guards,
                                                           std::string_view date,
                                                           const ManifestIndex* previous) {
  auto index = std::make_unique<ManifestIndex>();
  index->digest_ = manifest.digest();
  Shards shards;
  std::vector<uint16_t> types_by_guid;
  for (const ManifestType& type : manifest.root().types) {
    for (const ManifestShard& listed : type.shards) {
      std::shared_ptr<const Shard>& shard = index->shards_[listed.digest];
      if (previous != nullptr && previous->shards_.contains(listed.digest)) {
        shard = previous->shards_.at(listed.digest);
      } else {
        DB_ASSIGN(std::vector<ManifestEntry> entries, manifest.ReadShard(listed));
        shard = std::make_shared<Shard>(std::move(entries));
      }
      shards.push_back(shard.get());
      index->bytes_ += shard->bytes;
      types_by_guid.insert(types_by_guid.end(), shard->rows.size(),
                           static_cast<uint16_t>(index->types_.size()));
    }
    index->types_.push_back(type.name);
  }
  index->Number(shards);
  index->type_places_.resize(index->size());
  for (uint32_t i = 0; i < index->size(); ++i)
    index->type_places_[index->entry_of_guid_[i]] = types_by_guid[i];
  index->Link(shards);
  DB_TRY(index->AddPackages(shards, manifest.store(), guards, date));
  return index;
}

void ManifestIndex::Number(const Shards& shards) {
  struct Key {
    std::string_view folded;
    uint32_t place = 0;
  };
  std::vector<std::string_view> paths;
  std::vector<uint64_t> sizes;
  std::string folded;
  std::vector<size_t> starts = {0};
  for (const Shard* shard : shards) {
    uint32_t start = 0;
    for (const Shard::Row& row : shard->rows) {
      paths.push_back(std::string_view(shard->paths).substr(start, row.path_end - start));
      start = row.path_end;
      sizes.push_back(row.size);
      guids_.push_back(row.guid);
      folded += Fold(paths.back());
      starts.push_back(folded.size());
    }
  }
  std::vector<Key> keys(paths.size());
  for (uint32_t i = 0; i < keys.size(); ++i)
    keys[i] = {std::string_view(folded).substr(starts[i], starts[i + 1] - starts[i]), i};
  std::sort(keys.begin(), keys.end(),
            [](const Key& a, const Key& b) { return a.folded < b.folded; });

  entry_of_guid_.resize(keys.size());
  paths_.reserve(keys.size());
  sizes_.reserve(keys.size());
  folded_.reserve(folded.size() + keys.size());
  folded_starts_.reserve(keys.size() + 1);
  for (const Key& key : keys) {
    entry_of_guid_[key.place] = size();
    paths_.push_back(paths[key.place]);
    sizes_.push_back(sizes[key.place]);
    folded_starts_.push_back(folded_.size());
    folded_.append(key.folded).push_back('\0');
  }
  folded_starts_.push_back(folded_.size());
}

void ManifestIndex::Link(const Shards& shards) {
  Edges edges;
  size_t place = 0;
  for (const Shard* shard : shards) {
    uint32_t reference = 0;
    for (const Shard::Row& row : shard->rows) {
      const uint32_t from = entry_of_guid_[place++];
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
                                  const SourceGuards& guards, std::string_view date) {
  std::vector<PackageSource> sources;
  for (const Shard* shard : shards) {
    for (const ManifestEntry& entry : shard->definers)
      sources.push_back({&entry, Find(entry.guid).value_or(0)});
  }
  DB_ASSIGN(ResolvedPackages resolved,
            ResolvePackages(Graph(*this, shards), sources, store, guards, date));
  packages_ = std::move(resolved.packages);
  std::erase_if(packages_, [](const Package& package) { return package.left_out; });
  if (const std::vector<uint32_t> left = InNone(packages_, size()); !left.empty())
    packages_.push_back({{}, left, left});
  return {};
}

std::optional<uint32_t> ManifestIndex::Find(Guid guid) const {
  const auto found = std::lower_bound(guids_.begin(), guids_.end(), guid);
  if (found == guids_.end() || *found != guid) return std::nullopt;
  return entry_of_guid_[found - guids_.begin()];
}

std::pair<uint32_t, uint32_t> ManifestIndex::Starting(std::string_view folded) const {
  const auto start = [&](uint32_t entry) { return FoldedOf(entry).substr(0, folded.size()); };
  return {FirstNot(size(), [&](uint32_t entry) { return start(entry) < folded; }),
          FirstNot(size(), [&](uint32_t entry) { return start(entry) <= folded; })};
}

std::vector<uint32_t> ManifestIndex::Search(std::string_view query) const {
  if (const std::optional<Guid> guid = Guid::Parse(Trim(query))) {
    if (const std::optional<uint32_t> entry = Find(*guid)) return {*entry};
  }
  const std::string folded = Fold(query);
  std::vector<std::string_view> words = Split(folded, ' ');
  std::erase(words, "");
  std::vector<uint32_t> found;
  if (words.empty()) return found;
  // The longest is likely the rarest, and is looked for in all the paths at once.
  std::sort(words.begin(), words.end(), [](auto a, auto b) { return a.size() > b.size(); });
  for (uint32_t entry = 0; entry < size(); ++entry) {
    const size_t from = folded_starts_[entry];
    const auto* hit = static_cast<const char*>(
        memmem(folded_.data() + from, folded_.size() - from, words[0].data(), words[0].size()));
    if (hit == nullptr) break;
    while (folded_.data() + folded_starts_[entry + 1] <= hit) ++entry;
    const std::string_view path = FoldedOf(entry);
    if (std::all_of(words.begin() + 1, words.end(),
                    [&](std::string_view word) { return path.find(word) != path.npos; }))
      found.push_back(entry);
  }
  return found;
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

std::optional<uint64_t> ManifestIndex::BytesOfShard(const Digest& shard) const {
  const auto found = shards_.find(shard);
  return found != shards_.end() ? std::optional(found->second->bytes) : std::nullopt;
}

}  // namespace databuild::serve
