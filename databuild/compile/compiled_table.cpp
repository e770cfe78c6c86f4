#include "databuild/compile/compiled_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "databuild/graph/branch_database.h"
#include "databuild/graph/source_hash.h"

namespace databuild {
namespace {

// Goes up when CompiledResult, or the way that jobs are handed to builders, changes.
constexpr int kOutputFormatVersion = 1;
constexpr int kKeyBits = 32 + Specialization::kBits;

int64_t RowKey(int64_t compiler, AssetKey key) { return compiler << kKeyBits | key; }

Settings AsSettings(const std::map<std::string, std::string>& versions) {
  Settings settings;
  for (const auto& [name, version] : versions) settings.Set(name, version);
  return settings;
}

}  // namespace

Hash CompilerHash(const Hash& version, const Settings& options) {
  return Hash128(Encode(kOutputFormatVersion, version, options));
}

CompiledTable::CompiledTable(Database& database) : database_(database) {
  for (Rows row = database_.Query("SELECT id, record FROM compilers"); row.Next();) {
    Compiler& compiler = compilers_[row.Int(0)] = DecodeRecord<Compiler>(database_, row.Blob(1));
    compiler.id = row.Int(0);
  }
}

const Compiler& CompiledTable::CompilerFor(const BuilderInfo& info, const Hash& version,
                                           const Settings& options, const std::string& target,
                                           int64_t generation) {
  Compiler fresh{.type = info.type_id, .hash = CompilerHash(version, options), .target = target};
  const Compiler* previous = nullptr;
  std::vector<int64_t> outdated;
  for (const auto& [id, known] : compilers_) {
    if (known.hash == fresh.hash && known.target == target) return known;
    if (known.type != fresh.type) continue;
    if (previous == nullptr || known.options == options) previous = &known;
    if (known.versions != info.versions) outdated.push_back(id);
  }
  fresh.versions = info.versions;
  fresh.options = options;
  fresh.created_in = generation;
  if (previous != nullptr) {
    fresh.differences =
        Differences("the version of ", AsSettings(previous->versions), AsSettings(info.versions));
    for (std::string& line : Differences("the compiler option ", previous->options, options)) {
      fresh.differences.push_back(std::move(line));
    }
  }
  for (const int64_t id : outdated) Drop(id);
  while (compilers_.contains(fresh.id)) ++fresh.id;
  database_.Run("INSERT INTO compilers VALUES(?, ?)", fresh.id, Encode(fresh));
  return compilers_[fresh.id] = fresh;
}

void CompiledTable::Drop(int64_t compiler) {
  const int64_t first = RowKey(compiler, 0);
  const int64_t end = RowKey(compiler + 1, 0);
  database_.Run("DELETE FROM compiled_assets WHERE key >= ? AND key < ?", first, end);
  database_.Run("DELETE FROM compiled_asset_references WHERE key >= ? AND key < ?", first, end);
  database_.Run("DELETE FROM built_groups WHERE compiler = ?", compiler);
  database_.Run("DELETE FROM manifest_shards WHERE compiler = ?", compiler);
  database_.Run("DELETE FROM compilers WHERE id = ?", compiler);
  compilers_.erase(compiler);
}

int64_t CompiledTable::BuiltThrough(int64_t compiler, int64_t group) {
  return database_.QueryInt(
      "SELECT generation FROM built_groups WHERE compiler = ? AND asset_group = ?", compiler,
      group);
}

void CompiledTable::SetBuiltThrough(int64_t compiler, int64_t group, int64_t generation) {
  database_.Run("REPLACE INTO built_groups VALUES(?, ?, ?)", compiler, group, generation);
}

#define SELECT_ROWS                                                                       \
  "SELECT key, record, entries FROM compiled_assets LEFT JOIN compiled_asset_references " \
  "USING(key) "

std::vector<CompiledRow> CompiledTable::Read(Rows rows) {
  std::vector<CompiledRow> found;
  while (rows.Next()) {
    CompiledRow& row = found.emplace_back(DecodeRecord<CompiledRow>(database_, rows.Blob(1)));
    row.key = rows.Int(0) & ((int64_t{1} << kKeyBits) - 1);
    if (rows.Blob(2).empty()) continue;
    row.result.references = DecodeRecord<std::vector<Reference>>(database_, rows.Blob(2));
  }
  return found;
}

bool CompiledTable::HasRows(int64_t compiler) {
  return database_.QueryInt("SELECT 1 FROM compiled_assets WHERE key >= ? AND key < ? LIMIT 1",
                            RowKey(compiler, 0), RowKey(compiler + 1, 0)) != 0;
}

std::optional<CompiledRow> CompiledTable::Find(int64_t compiler, AssetKey key) {
  std::vector<CompiledRow> rows =
      Read(database_.Query(SELECT_ROWS "WHERE key = ?", RowKey(compiler, key)));
  return rows.empty() ? std::nullopt : std::optional(std::move(rows.front()));
}

std::vector<CompiledRow> CompiledTable::Range(int64_t compiler, uint32_t first, uint32_t last) {
  return Read(database_.Query(SELECT_ROWS "WHERE key >= ? AND key < ? ORDER BY key",
                              RowKey(compiler, KeyOf(first, {})),
                              RowKey(compiler, KeyOf(last, {})) + (1 << Specialization::kBits)));
}

void CompiledTable::ForEachRow(int64_t compiler, const std::set<int64_t>& groups,
                               const std::function<void(const CompiledRow&)>& visit) {
  constexpr uint64_t kSpan = uint64_t{1} << (32 - kMaxShardBits);
  for (uint64_t first = 0; first >> 32 == 0; first += kSpan) {
    for (const CompiledRow& row : Range(compiler, first, first + kSpan - 1)) {
      if (groups.contains(row.group)) visit(row);
    }
  }
}

std::vector<CompiledRow> CompiledTable::NoisyRows(int64_t compiler) {
  return Read(database_.Query(
      "SELECT key, record, entries FROM compiled_assets INDEXED BY compiled_assets_to_report "
      "LEFT JOIN compiled_asset_references USING(key) WHERE noisy = 1 AND key >= ? AND key < ?",
      RowKey(compiler, 0), RowKey(compiler + 1, 0)));
}

void CompiledTable::Touch(int64_t compiler, AssetKey key) {
  touched_[compiler].set(IdOf(key) >> (32 - kMaxShardBits));
}

void CompiledTable::Put(int64_t compiler, const CompiledRow& row, bool is_new) {
  const int64_t key = RowKey(compiler, row.key);
  database_.Run("REPLACE INTO compiled_assets VALUES(?, ?, ?)", key, row.noisy, Encode(row));
  if (!row.result.references.empty()) {
    database_.Run("REPLACE INTO compiled_asset_references VALUES(?, ?)", key,
                  Encode(row.result.references));
  } else if (!is_new) {
    database_.Run("DELETE FROM compiled_asset_references WHERE key = ?", key);
  }
  Touch(compiler, row.key);
}

void CompiledTable::Erase(int64_t compiler, AssetKey key) {
  database_.Run("DELETE FROM compiled_assets WHERE key = ?", RowKey(compiler, key));
  database_.Run("DELETE FROM compiled_asset_references WHERE key = ?", RowKey(compiler, key));
  Touch(compiler, key);
}

void CompiledTable::EraseEverywhere(TypeId type, AssetKey key) {
  for (const auto& [id, compiler] : compilers_) {
    if (compiler.type == type) Erase(id, key);
  }
}

ShardList CompiledTable::LoadShards(int64_t compiler, const Hash& variant) {
  InvalidateShards();
  const std::optional<Bytes> record = database_.QueryBlob(
      "SELECT shards FROM manifest_shards WHERE compiler = ? AND variant = ?", compiler, variant);
  return record ? DecodeRecord<ShardList>(database_, *record) : ShardList();
}

void CompiledTable::SaveShards(int64_t compiler, const Hash& variant, const ShardList& shards) {
  database_.Run("REPLACE INTO manifest_shards VALUES(?, ?, ?)", compiler, variant, Encode(shards));
}

void CompiledTable::InvalidateShards() {
  for (const auto& [compiler, ranges] : std::exchange(touched_, {})) {
    std::map<Hash, ShardList> variants;
    for (Rows row = database_.Query(
             "SELECT variant, shards FROM manifest_shards WHERE compiler = ?", compiler);
         row.Next();) {
      variants[Hash::FromBytes(row.Blob(0)).value_or(Hash{})] =
          DecodeRecord<ShardList>(database_, row.Blob(1));
    }
    for (auto& [variant, shards] : variants) {
      for (size_t range = 0; range < ranges.size() && !shards.empty(); ++range) {
        if (ranges[range]) shards[range * shards.size() / ranges.size()].reset();
      }
      SaveShards(compiler, variant, shards);
    }
  }
}

}  // namespace databuild
