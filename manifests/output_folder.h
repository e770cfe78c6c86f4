#pragma once
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "core/guid.h"
#include "core/platform/folder_update.h"
#include "store/blob_store.h"

namespace databuild {

/// A folder that holds this file is DataBuild's output, and is never read as assets. The file
/// lists what was written there.
inline constexpr std::string_view kOutputMarker = ".databuild-output";

/// Makes the folder. Refuses one that has files and no marker.
Status MarkAsOutput(const std::string& folder);

/// For a single file that a command was told to write: refuses to replace one that has bytes, and
/// lacks `sign` near its start.
Status RefuseOthersFile(const std::string& path, std::string_view sign);

/// Makes each name one that a folder can hold beside the others and `reserved`. A name that is too
/// long is shortened, and one that is taken, by a file or a folder, gets its GUID added.
void SettleFileNames(std::vector<std::pair<std::string, Guid>>& files, std::string_view reserved);

enum class Leftovers : uint8_t { kRemove, kKeep };

/// A folder that is written again and again, each time in one step. It replaces and removes only
/// files that it wrote, and that are as it left them.
class OutputFolder {
 public:
  /// Refuses a folder that has files and was not made this way.
  static Result<std::unique_ptr<OutputFolder>> Open(const std::string& folder);

  /// `source` gives bytes with this digest, and is not asked when they are there already, for which
  /// this returns false. Any thread may call it.
  Result<bool> Put(const std::string& name, const Digest& digest, const ByteSource& source,
                   bool executable = false);
  /// Until this succeeds the folder is as it was. Returns how many earlier files it removed.
  Result<size_t> Commit(Leftovers leftovers = Leftovers::kRemove);

 private:
  /// A zero digest stands for any: version 1 of the marker had only names.
  using Written = std::map<std::string, Digest>;

  OutputFolder(std::string folder, std::unique_ptr<FolderUpdate> update)
      : folder_(std::move(folder)), update_(std::move(update)) {}
  bool IsOurs(const std::string& name, const Digest& on_disk) const;

  const std::string folder_;
  Written earlier_;
  std::mutex mutex_;  // Guards all below.
  std::unique_ptr<FolderUpdate> update_;
  Written written_;
  size_t staged_ = 0;
};

}  // namespace databuild
