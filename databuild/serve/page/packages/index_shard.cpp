#include "databuild/serve/page/packages/index_shard.h"

#include "core/text.h"
#include "core/wire.h"
#include "formats/package_file.h"

namespace databuild::serve {

IndexShard::IndexShard(std::vector<ManifestEntry> entries, const LastGoods& goods) {
  WireWriter named;
  WireWriter linked;
  rows.reserve(entries.size());
  for (ManifestEntry& entry : entries) {
    if (const auto good = entry.failed ? goods.find(entry.guid) : goods.end();
        good != goods.end()) {
      const ManifestEntry& last = good->second.entry;
      entry.size = last.size;
      entry.digest = last.digest;
      entry.references = last.references;
      entry.package = last.package;
    }
    if (entry.guid.type() == kPackageTypeNumber) {
      linked.Add(entry);
      definers.push_back(std::move(entry));
      continue;
    }
    paths += entry.path;
    for (const ManifestReference& reference : entry.references) {
      if (!reference.weak) references.push_back(reference.target);
    }
    rows.push_back({entry.guid, entry.size, static_cast<uint32_t>(paths.size()),
                    static_cast<uint32_t>(references.size()), entry.failed});
    named.Add(entry.guid, entry.path);
    linked.Add(references.size(), entry.source, entry.package);
    if (!entry.source.empty()) sources.emplace_back(Fold(entry.source), entry.guid);
    if (entry.package) definers.push_back(std::move(entry));
  }
  paths.shrink_to_fit();
  references.shrink_to_fit();
  names = Hash128(named.bytes());
  links = Hash128(linked.Add(references).bytes());
}

}  // namespace databuild::serve
