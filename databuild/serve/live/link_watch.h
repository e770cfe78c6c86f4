#pragma once
#include <map>
#include <set>

#include "core/platform/folder_events.h"

namespace databuild::serve {

/// Notices when what a symbolic link leads to may have changed, by watching every name on the way.
/// Links are known by their asset paths. For one thread at a time.
class LinkWatch {
 public:
  /// `location` is where the link lies, with no other link in it.
  void Add(const FolderEvents& events, const std::string& path, const std::string& location);
  /// The link at `path`, and those below it.
  void Remove(const std::string& path);
  bool Has(const std::string& path) const { return links_.contains(path); }

  std::set<std::string> ReachedBy(const FolderEvent& event) const;
  /// Of those that can change with no event, the ones that have.
  std::set<std::string> Poll() const;
  bool polls() const { return !polled_.empty(); }

 private:
  /// A watch, and a name in its folder.
  using Step = std::pair<int, std::string>;
  struct Polled {
    std::string location;
    uint64_t stamp = 0;
  };
  using Links = std::map<std::string, std::set<Step>>;

  Links::iterator Erase(Links::iterator link);

  Links links_;
  std::map<Step, std::set<std::string>> by_step_;
  std::map<std::string, Polled> polled_;
};

}  // namespace databuild::serve
