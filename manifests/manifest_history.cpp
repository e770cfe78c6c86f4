#include "manifests/manifest_history.h"

#include <charconv>

#include "core/platform/file.h"
#include "core/platform/system.h"
#include "core/text.h"

namespace databuild {
namespace {

constexpr ptrdiff_t kKeptManifests = 50;

}  // namespace

std::vector<PastManifest> ReadManifestHistory(const std::string& path) {
  std::vector<PastManifest> history;
  const Result<Bytes> text = ReadFile(path);
  if (!text.ok()) return history;
  for (const std::string_view line : Split(*text, '\n')) {
    int64_t time = 0;
    const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), time);
    const std::optional<Digest> root = Digest::Parse(Trim(line.substr(end - line.data())));
    if (error == std::errc() && root) history.push_back({time, *root});
  }
  return history;
}

Status RecordManifest(const std::string& path, const Digest& root) {
  std::vector<PastManifest> history = ReadManifestHistory(path);
  if (!history.empty() && history.back().root == root) return {};
  history.push_back({WallSeconds(), root});
  if (std::ssize(history) > kKeptManifests)
    history.erase(history.begin(), history.end() - kKeptManifests);
  std::string text;
  for (const PastManifest& past : history)
    text += std::to_string(past.time) + " " + past.root.Hex() + "\n";
  return WriteFile(path, text, Durability::kLazy);
}

}  // namespace databuild
