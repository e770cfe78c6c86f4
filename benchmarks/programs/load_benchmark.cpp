// Loads each of many small records from memory, checking it, and reads every field.
#include <benchmark/benchmark.h>
#include <simdjson.h>

#include <nlohmann/json.hpp>
#include <random>

#include "items.h"
#include "items.pb.h"
#include "items_generated.h"
#define DATABUILD_NAMESPACE older
#include "older_items.h"

namespace {

namespace runtime = databuild::runtime;
using Item = ddl::ItemData;

constexpr int kItems = 10000;
constexpr uint8_t kSections = runtime::kEditorSection;

/// The fields and ranges of the synthetic project's items.
std::vector<Item> MakeItems() {
  std::mt19937 random(1);
  std::vector<Item> items(kItems);
  for (Item& item : items) {
    item.name = "Item " + std::to_string(&item - items.data());
    item.rarity = static_cast<ddl::Rarity>(random() % 3);
    item.stats.health = static_cast<int32_t>(random() % 1000);
    item.stats.speed = static_cast<float>(random() % 100) / 4;
    item.tags.resize(random() % 4);
    for (std::string& tag : item.tags) tag = "tag" + std::to_string(random() % 500);
    item.icon.guid = uint64_t{1} << 48 | random();
    item.related.resize(random() % 3);
    for (runtime::Ref& other : item.related) other.guid = uint64_t{0x100} << 48 | random();
    item.comment = "An editor-only note.";
  }
  return items;
}

uint64_t Sum(std::string_view text) { return text.size() + (text.empty() ? 0 : text.back()); }
uint64_t Sum(std::string_view name, int rarity, int64_t health, double speed, uint64_t icon,
             std::string_view comment) {
  return Sum(name) + 3 * rarity + 5 * health + static_cast<int64_t>(speed * 28) + icon +
         Sum(comment);
}
uint64_t Sum(const Item& item) {
  uint64_t sum = Sum(item.name, static_cast<int>(item.rarity), item.stats.health, item.stats.speed,
                     item.icon.guid, item.comment);
  for (const std::string& tag : item.tags) sum += Sum(tag);
  for (runtime::Ref other : item.related) sum += other.guid;
  return sum;
}

std::vector<uint64_t> Related(const Item& item) {
  std::vector<uint64_t> guids;
  guids.reserve(item.related.size());
  for (runtime::Ref other : item.related) guids.push_back(other.guid);
  return guids;
}

struct Structured {
  static std::string Write(const Item& item) {
    return *runtime::Save<ddl::ItemAsset>(item, kSections);
  }
  uint64_t Read(std::string_view bytes) {
    const auto loaded = runtime::Load<ddl::ItemAsset>(bytes);
    if (!loaded) return 0;
    const auto item = loaded.root();
    uint64_t sum = Sum(item.name(), static_cast<int>(item.rarity()), item.stats().health(),
                       item.stats().speed(), item.icon().guid, item.comment());
    for (std::string_view tag : item.tags()) sum += Sum(tag);
    for (runtime::Ref other : item.related()) sum += other.guid;
    return sum;
  }
};

struct StructuredOtherLayout : Structured {
  static std::string Write(const Item& item) {
    const std::string bytes = Structured::Write(item);
    return *runtime::Save<older::ItemAsset>(runtime::Load<older::ItemAsset>(bytes).Copy(),
                                            kSections);
  }
};

struct FlatBuffers {
  static std::string Write(const Item& item) {
    flatbuffers::FlatBufferBuilder out;
    const flat::Stats stats(item.stats.health, item.stats.speed);
    out.Finish(flat::CreateItem(out, out.CreateString(item.name),
                                static_cast<flat::Rarity>(item.rarity), &stats,
                                out.CreateVectorOfStrings(item.tags), item.icon.guid,
                                out.CreateVector(Related(item)), out.CreateString(item.comment)));
    return {reinterpret_cast<const char*>(out.GetBufferPointer()), out.GetSize()};
  }
  static std::string_view Text(const flatbuffers::String* text) {
    return {text->c_str(), text->size()};
  }
  uint64_t Read(std::string_view bytes) {
    flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    if (!flat::VerifyItemBuffer(verifier)) return 0;
    const flat::Item* item = flat::GetItem(bytes.data());
    uint64_t sum = Sum(Text(item->name()), item->rarity(), item->stats()->health(),
                       item->stats()->speed(), item->icon(), Text(item->comment()));
    for (const flatbuffers::String* tag : *item->tags()) sum += Sum(Text(tag));
    for (uint64_t other : *item->related()) sum += other;
    return sum;
  }
};

/// Parses into one message again and again, which spares it most allocations.
struct Protobuf {
  static std::string Write(const Item& item) {
    proto::Item out;
    out.set_name(item.name);
    out.set_rarity(static_cast<proto::Rarity>(item.rarity));
    out.mutable_stats()->set_health(item.stats.health);
    out.mutable_stats()->set_speed(item.stats.speed);
    for (const std::string& tag : item.tags) out.add_tags(tag);
    out.set_icon(item.icon.guid);
    for (uint64_t other : Related(item)) out.add_related(other);
    out.set_comment(item.comment);
    return out.SerializeAsString();
  }
  uint64_t Read(std::string_view bytes) {
    if (!item.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return 0;
    uint64_t sum = Sum(item.name(), item.rarity(), item.stats().health(), item.stats().speed(),
                       item.icon(), item.comment());
    for (const std::string& tag : item.tags()) sum += Sum(tag);
    for (uint64_t other : item.related()) sum += other;
    return sum;
  }

  proto::Item item;
};

/// Compact, with numbers for enums and references, which is JSON at its quickest.
struct Nlohmann {
  static std::string Write(const Item& item) {
    return nlohmann::ordered_json{
        {"name", item.name},
        {"rarity", static_cast<int>(item.rarity)},
        {"stats", {{"health", item.stats.health}, {"speed", item.stats.speed}}},
        {"tags", item.tags},
        {"icon", item.icon.guid},
        {"related", Related(item)},
        {"comment", item.comment}}
        .dump();
  }
  static std::string_view Text(const nlohmann::json& text) {
    return text.get_ref<const std::string&>();
  }
  uint64_t Read(std::string_view bytes) {
    const nlohmann::json item = nlohmann::json::parse(bytes);
    const nlohmann::json& stats = item["stats"];
    uint64_t sum = Sum(Text(item["name"]), item["rarity"], stats["health"], stats["speed"],
                       item["icon"], Text(item["comment"]));
    for (const nlohmann::json& tag : item["tags"]) sum += Sum(Text(tag));
    for (const nlohmann::json& other : item["related"]) sum += other.get<uint64_t>();
    return sum;
  }
};

struct Simdjson {
  static std::string Write(const Item& item) { return Nlohmann::Write(item); }
  uint64_t Read(std::string_view bytes) {
    const simdjson::dom::element item = parser.parse(bytes.data(), bytes.size(), false);
    const simdjson::dom::element stats = item["stats"];
    uint64_t sum = Sum(item["name"], static_cast<int>(int64_t(item["rarity"])), stats["health"],
                       stats["speed"], item["icon"], item["comment"]);
    for (simdjson::dom::element tag : item["tags"]) sum += Sum(std::string_view(tag));
    for (simdjson::dom::element other : item["related"]) sum += uint64_t(other);
    return sum;
  }

  simdjson::dom::parser parser;
};

template <typename Format>
void LoadAndRead(benchmark::State& state) {
  // End to end as in a mapped bundle, aligned for FlatBuffers and padded for simdjson.
  std::string bundle;
  std::vector<std::pair<size_t, size_t>> records;
  uint64_t expected = 0, total_size = 0;
  for (const Item& item : MakeItems()) {
    const std::string bytes = Format::Write(item);
    records.emplace_back(bundle.size(), bytes.size());
    bundle.append(bytes).append(-bytes.size() % 8, '\0');
    total_size += bytes.size();
    expected = expected * 31 + Sum(item);
  }
  bundle.append(simdjson::SIMDJSON_PADDING, '\0');

  Format format;
  for ([[maybe_unused]] auto round : state) {
    benchmark::ClobberMemory();
    uint64_t checksum = 0;
    for (const auto& [at, size] : records)
      checksum = checksum * 31 + format.Read({bundle.data() + at, size});
    if (checksum != expected) return state.SkipWithError("the checksum is not that of the records");
  }
  state.SetItemsProcessed(state.iterations() * kItems);
  state.counters["bytes"] = static_cast<double>(total_size) / kItems;
}

BENCHMARK(LoadAndRead<Structured>)->Name("Structured Binary");
BENCHMARK(LoadAndRead<StructuredOtherLayout>)->Name("Structured Binary, other layout");
BENCHMARK(LoadAndRead<FlatBuffers>)->Name("FlatBuffers, verified");
BENCHMARK(LoadAndRead<Protobuf>)->Name("Protobuf");
BENCHMARK(LoadAndRead<Nlohmann>)->Name("JSON, nlohmann");
BENCHMARK(LoadAndRead<Simdjson>)->Name("JSON, simdjson");

}  // namespace

BENCHMARK_MAIN();
