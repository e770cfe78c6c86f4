#include "manifests/manifest_history.h"

#include <charconv>
#include <utility>

#include "core/platform/file.h"
#include "core/platform/system.h"
#include "core/text.h"

namespace databuild {
namespace {

constexpr ptrdiff_t kKeptManifests = 50;
constexpr int64_t kDraftSeconds = 3600;
constexpr std::string_view kDraft = " draft";

}  // namespace

std::vector<PastManifest> ReadManifestHistory(const std::string& path) {
  std::vector<PastManifest> history;
  const Result<Bytes> text = ReadFile(path);
  if (!text.ok()) return history;
  for (std::string_view line : Split(*text, '\n')) {
    const bool draft = line.ends_with(kDraft);
    if (draft) line.remove_suffix(kDraft.size());
    int64_t time = 0;
    const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), time);
    const std::optional<Digest> root = Digest::Parse(Trim(line.substr(end - line.data())));
    if (error == std::errc() && root) history.push_back({time, *root, draft});
  }
  return history;
}

Status RecordManifest(const std::string& path, const Digest& root, bool draft) {
  std::vector<PastManifest> history = ReadManifestHistory(path);
  PastManifest newest{WallSeconds(), root, draft};
  if (!history.empty()) {
    PastManifest& last = history.back();
    if (last.root == root && (draft || !last.draft)) return {};
    if (std::exchange(last.draft, false) &&
        (last.root == root || newest.time - last.time < kDraftSeconds)) {
      if (draft) newest.time = last.time;
      history.pop_back();
    }
  }
  if (history.empty() || history.back().root != root) history.push_back(newest);
  if (std::ssize(history) > kKeptManifests)
    history.erase(history.begin(), history.end() - kKeptManifests);
  std::string text;
  for (const PastManifest& past : history) {
    text += std::to_string(past.time) + " " + past.root.Hex();
    if (past.draft) text += kDraft;
    text += "\n";
  }
  return WriteFile(path, text, Durability::kLazy);
}

}  // namespace databuild
