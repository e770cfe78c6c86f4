#include "databuild/serve/live/link_watch.h"

#include "core/path.h"
#include "core/platform/disk_path.h"
#include "core/text.h"
#include "databuild/source/folder_pull.h"

namespace databuild::serve {
namespace {

// The system gives up after as many.
constexpr int kMostLinksInARow = 40;

uint64_t StampOfTarget(const std::string& link) {
  return StampOf({RealPath(link).value_or(""), StatusOf(link).value_or(FileStatus{})});
}

}  // namespace

void LinkWatch::Add(const FolderEvents& events, const std::string& path,
                    const std::string& location) {
  std::set<Step>& steps = links_[path];
  std::string reached(FolderOf(location));
  // The next is last.
  std::vector<std::string> names = {std::string(FileNameOf(location))};
  bool raises_events = true;
  for (int followed = 0; !names.empty() && followed <= kMostLinksInARow && IsFolder(reached);) {
    const std::string name = std::move(names.back());
    names.pop_back();
    if (name == "..") reached = std::string(FolderOf(reached));
    if (name.empty() || name == "." || name == "..") continue;
    // Before the name is read, so that nothing falls between them.
    const std::optional<int> watch = events.Watch(reached);
    if (watch) steps.emplace(*watch, name);
    raises_events = raises_events && watch.has_value();
    const std::optional<std::string> text = LinkText(JoinPath(reached, name));
    if (!text) {
      reached = JoinPath(reached, name);
      continue;
    }
    ++followed;
    const std::string_view root = RootOf(*text);
    if (!root.empty()) reached = AbsolutePath(std::string(root), reached);
    const std::vector<std::string_view> parts =
        Split(std::string_view(*text).substr(root.size()), '/');
    for (auto part = parts.rbegin(); part != parts.rend(); ++part) names.emplace_back(*part);
  }
  for (const Step& step : steps) by_step_[step].insert(path);
  if (!raises_events || AliasOf(reached) == Alias::kHardLink)
    polled_[path] = {location, StampOfTarget(location)};
}

LinkWatch::Links::iterator LinkWatch::Erase(Links::iterator link) {
  for (const Step& step : link->second) {
    const auto users = by_step_.find(step);
    users->second.erase(link->first);
    if (users->second.empty()) by_step_.erase(users);
  }
  polled_.erase(link->first);
  return links_.erase(link);
}

void LinkWatch::Remove(const std::string& path) {
  if (const auto link = links_.find(path); link != links_.end()) Erase(link);
  const std::string below = path + "/";
  auto link = links_.lower_bound(below);
  while (link != links_.end() && link->first.starts_with(below)) link = Erase(link);
}

std::set<std::string> LinkWatch::ReachedBy(const FolderEvent& event) const {
  const auto found = by_step_.find({event.watch, event.name});
  return found != by_step_.end() ? found->second : std::set<std::string>();
}

std::set<std::string> LinkWatch::Poll() const {
  std::set<std::string> changed;
  for (const auto& [path, link] : polled_) {
    if (StampOfTarget(link.location) != link.stamp) changed.insert(path);
  }
  return changed;
}

}  // namespace databuild::serve
