#include "manifests/reports/report_history.h"

#include "core/platform/folder.h"
#include "core/text.h"

namespace databuild {
namespace {

constexpr int kVersion = 1;

std::optional<LoadRecord> ParseRecord(std::string_view line) {
  const Result<Json> parsed = ParseJson(line);
  if (!parsed.ok()) return std::nullopt;
  const Json& json = *parsed;
  const std::optional<uint64_t> bytes = json["bundle_bytes"].AsUint();
  const std::optional<uint64_t> open = json["open_microseconds"].AsUint();
  const Json& reads = json["read_microseconds"];
  if (json["version"].AsInt() != kVersion || !json["bundles"].is_string() ||
      !json["day"].is_string() || !bytes || !open || !reads.is_object()) {
    return std::nullopt;
  }
  LoadRecord record{json["bundles"].text, json["day"].text, *bytes, *open, {}};
  for (const JsonMember& package : reads.members) {
    const std::optional<uint64_t> time = package.value.AsUint();
    if (!time) return std::nullopt;
    record.read_microseconds.emplace_back(package.key, *time);
  }
  return record;
}

}  // namespace

Json ToJson(const LoadRecord& record) {
  Json reads = Json::Object();
  for (const auto& [package, time] : record.read_microseconds) reads.Add(package, time);
  return Json::Object()
      .Add("bundles", record.bundles)
      .Add("day", record.day)
      .Add("bundle_bytes", record.bundle_bytes)
      .Add("open_microseconds", record.open_microseconds)
      .Add("read_microseconds", std::move(reads));
}

Result<std::vector<LoadRecord>> ReadLoadHistory(const std::string& path) {
  std::vector<LoadRecord> records;
  if (!IsFile(path)) return records;
  DB_ASSIGN(const Bytes text, ReadFile(path));
  for (const std::string_view line : Split(text, '\n')) {
    if (auto record = ParseRecord(line)) records.push_back(*std::move(record));
  }
  return records;
}

Result<std::vector<LoadRecord>> RecordLoad(const std::string& path, const LoadRecord& record) {
  DB_ASSIGN(std::vector<LoadRecord> records, ReadLoadHistory(path));
  std::erase_if(records, [&](const LoadRecord& old) { return old.bundles == record.bundles; });
  records.push_back(record);
  if (records.size() > kKeptLoadRecords) {
    records.erase(records.begin(), records.end() - kKeptLoadRecords);
  }
  std::string text;
  for (const LoadRecord& kept : records) {
    text += WriteJson(ToJson(kept).Add("version", kVersion)) + "\n";
  }
  DB_TRY(WriteFile(path, text, Durability::kLazy));
  return records;
}

}  // namespace databuild
