#include "builders/command/input_layout.h"

#include <fmt/core.h>

#include <map>

#include "core/path.h"
#include "core/platform/file.h"

namespace databuild {
namespace {

constexpr int kMaxDepth = 32;
constexpr size_t kMaxPlaces = 100'000;

// Which file goes at each path. Nullopt when a name climbs out of the root from this folder.
std::optional<std::map<std::string, uint32_t>> Place(const Job& job, const std::string& folder) {
  std::vector<std::pair<std::string, uint32_t>> queue = {
      {JoinPath(folder, InputName(job.source().suffix)), 0}};
  std::map<std::string, uint32_t> places(queue.begin(), queue.end());
  for (size_t next = 0; next < queue.size(); ++next) {
    for (const InputLink& link : job.files[queue[next].second].links) {
      if (!link.file) continue;
      const std::optional<std::string> path = ResolveName(FolderOf(queue[next].first), link.name);
      if (!path || places.size() > kMaxPlaces) return std::nullopt;
      const auto [place, is_new] = places.emplace(*path, *link.file);
      if (place->second != *link.file) return std::nullopt;
      if (is_new) queue.emplace_back(*place);
    }
  }
  return places;
}

}  // namespace

std::string InputName(const std::string& suffix) { return "databuild-input." + suffix; }

Result<std::string> LayOutInputs(const Job& job, const std::string& root) {
  // The real folder is unknown, so go down until every `..` has room and no two files meet.
  std::string folder;
  for (int depth = 0; depth < kMaxDepth; ++depth, folder = JoinPath(folder, "_")) {
    const auto places = Place(job, folder);
    if (!places) continue;
    for (const auto& [path, file] : *places) {
      DB_TRY(WriteFile(JoinPath(root, path), job.files[file].bytes, Durability::kLazy));
    }
    return folder;
  }
  return Error(codes::kTooDeep, fmt::format("its inputs climb more than {} folders", kMaxDepth),
               "name them from the assets folder, with /");
}

}  // namespace databuild
