#include "databuild/graph/source_matcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "builders/package/package_builder.h"
#include "core/path.h"
#include "core/text.h"

namespace databuild {
namespace {

// A subtree is indexed once its searches have cost about this many readings of it. Its size is a
// guess until one has read it all.
constexpr size_t kReadingsBeforeIndex = 2;
constexpr size_t kUsualFolderSize = 32;

}  // namespace

std::span<const SourceMatcher::Folder> SourceMatcher::FoldersBelow(const std::string& above) {
  if (folders_.empty()) {
    for (const auto& [folder, fingerprint] : graph_.sources.Fingerprints())
      folders_.emplace_back(folder.empty() ? "" : Fold(folder) + "/", folder);
    std::ranges::sort(folders_);
    for (uint32_t i = 0; i < folders_.size(); ++i) samples_.Add(folders_[i].first + "_", i);
  }
  const auto first = std::ranges::lower_bound(folders_, above, {}, &Folder::first);
  return {first, std::partition_point(first, folders_.end(), [&](const Folder& folder) {
            return folder.first.starts_with(above);
          })};
}

size_t SourceMatcher::ForEachFile(const Folder& folder,
                                  const std::function<bool(std::string, std::string)>& visit) {
  const std::vector<SourceRow> rows = graph_.sources.Load(folder.second);
  for (const SourceRow& row : rows) {
    std::string path = JoinPath(folder.second, row.file.path);
    std::string base = graph_.classifier.Identify(path).folded;
    if (!base.ends_with(".package.json") && !visit(std::move(path), std::move(base))) break;
  }
  return rows.size() + 1;
}

void SourceMatcher::Index(std::span<const Folder> folders, Subtree& subtree) {
  subtree.indexed = true;
  for (const Folder& folder : folders) {
    ForEachFile(folder, [&](std::string path, std::string base) {
      const auto number = static_cast<uint32_t>(subtree.files.size());
      if (std::string folded = Fold(path); folded != base)
        subtree.index.Add(std::move(folded), number);
      subtree.index.Add(std::move(base), number);
      subtree.files.push_back(std::move(path));
      return true;
    });
  }
}

std::vector<std::string> SourceMatcher::ReadAndSearch(const PathPattern& pattern, bool wants_one,
                                                      std::span<const Folder> folders,
                                                      Subtree& subtree) {
  std::vector<std::string> files;
  size_t rows = 0;
  const auto goes_on = [&] { return !wants_one || files.empty(); };
  const auto search = [&](const Folder& folder) {
    rows += ForEachFile(folder, [&](std::string path, const std::string& base) {
      if (pattern.Matches(base) || pattern.Matches(Fold(path))) files.push_back(std::move(path));
      return goes_on();
    });
    return goes_on();
  };
  // First where any name would match, so that `/**/cave/*` reads one folder.
  if (wants_one) samples_.ForEachMatch(pattern, [&](uint32_t i) { return search(folders_[i]); });
  for (size_t i = 0; i < folders.size() && goes_on(); ++i) search(folders[i]);
  subtree.rows_read += rows;
  subtree.most_rows_read = std::max(subtree.most_rows_read, rows);
  return files;
}

std::vector<std::string> SourceMatcher::Search(const PathPattern& pattern, bool wants_one) {
  const std::string above = pattern.prefix.substr(0, pattern.prefix.rfind('/') + 1);
  const std::span<const Folder> folders = FoldersBelow(above);
  Subtree& subtree = subtrees_[above];
  if (!subtree.indexed) {
    const size_t size = std::max(subtree.most_rows_read, folders.size() * kUsualFolderSize);
    if (subtree.rows_read <= kReadingsBeforeIndex * size)
      return ReadAndSearch(pattern, wants_one, folders, subtree);
    Index(folders, subtree);
  }
  std::set<uint32_t> numbers;
  subtree.index.ForEachMatch(pattern, [&](uint32_t number) {
    numbers.insert(number);
    return !wants_one;
  });
  std::vector<std::string> files;
  files.reserve(numbers.size());
  for (const uint32_t number : numbers) files.push_back(subtree.files[number]);
  return files;
}

std::vector<std::string> SourceMatcher::Files(const std::string& file, const std::string& written) {
  for (const PathPattern& reading : ReadingsOf(file, written)) {
    if (std::vector<std::string> files = Files(reading); !files.empty()) return files;
  }
  return {};
}

std::vector<const Asset*> PackageFiles(Graph& graph) {
  return graph.assets.Select([](const Group& group) { return group.type == kPackageType; });
}

std::vector<Diagnostic> CheckPackagePatterns(Graph& graph,
                                             const std::vector<const Asset*>& packages) {
  std::vector<Diagnostic> found;
  SourceMatcher matcher(graph);
  for (const Asset* package : packages) {
    for (const Link& link : package->LinksAt(0)) {
      const Request& request = link.request;
      const auto matches = [&](const PathPattern& reading) {
        return matcher.MatchesAnyFile(reading);
      };
      if (link.target || std::ranges::any_of(ReadingsOf(package->name(), request.name), matches))
        continue;
      const bool is_root = request.role == kRootRole;
      found.push_back(
          (is_root ? Error : Warning)(
              codes::kMatchesNothing,
              fmt::format("the {} '{}' matches no asset", is_root ? "root" : "private pattern",
                          request.name),
              "write a path or glob relative to this file, or from the assets folder with /",
              request.at)
              .In(package->file.path));
    }
  }
  return found;
}

}  // namespace databuild
