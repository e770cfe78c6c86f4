#pragma once
#include <set>
#include <string>
#include <string_view>

#include "core/platform/file.h"

namespace databuild {

/// A folder that holds this file is DataBuild's output, and is never read as assets. The file
/// lists what was written there.
inline constexpr std::string_view kOutputMarker = ".databuild-output";

/// A folder that is written again and again, and in which a user's own files are never lost.
class OutputFolder {
 public:
  /// Makes the folder. Refuses one that has files and was not made this way.
  static Result<OutputFolder> Open(const std::string& folder);

  /// Records that `name` is ours, and returns its full path.
  Result<std::string> Claim(const std::string& name);
  /// Removes what an earlier run claimed and this one did not. Returns how many files that was.
  Result<size_t> RemoveUnclaimed();

 private:
  OutputFolder(std::string folder, File marker)
      : folder_(std::move(folder)), marker_(std::move(marker)) {}

  std::string folder_;
  File marker_;
  uint64_t marker_size_ = 0;
  std::set<std::string> earlier_;
  std::set<std::string> claimed_;
};

}  // namespace databuild
