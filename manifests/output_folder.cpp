#include "manifests/output_folder.h"

#include <fmt/core.h>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/text.h"

namespace databuild {
namespace {

// Paths may hold any other byte.
constexpr char kSeparator = '\0';

bool StaysInside(const std::string& name) {
  return !name.empty() && !name.starts_with('/') &&
         ("/" + name + "/").find("/../") == std::string::npos;
}

}  // namespace

Result<OutputFolder> OutputFolder::Open(const std::string& folder) {
  DB_TRY(MakeFolders(folder));
  const std::string marker_path = JoinPath(folder, kOutputMarker);
  if (!IsFile(marker_path)) {
    DB_ASSIGN(const auto files, ListTree(folder));
    if (!files.empty()) {
      return Error("folder-in-use",
                   fmt::format("{} holds files that DataBuild did not write", folder),
                   "choose a new or empty folder");
    }
  }
  DB_ASSIGN(File marker, File::OpenToWrite(marker_path));
  DB_ASSIGN(const Bytes names, ReadFile(marker_path));
  OutputFolder output(folder, std::move(marker));
  output.marker_size_ = names.size();
  for (const std::string_view name : Split(names, kSeparator)) output.earlier_.emplace(name);
  return output;
}

Result<std::string> OutputFolder::Claim(const std::string& name) {
  if (!StaysInside(name)) {
    return Error("bad-path", fmt::format("'{}' would lie outside {}", name, folder_), "rename it");
  }
  claimed_.insert(name);
  if (!earlier_.contains(name)) {
    DB_TRY(marker_.WriteAt(marker_size_, name + kSeparator));
    marker_size_ += name.size() + 1;
  }
  return JoinPath(folder_, name);
}

Result<size_t> OutputFolder::RemoveUnclaimed() {
  size_t removed = 0;
  for (const std::string& name : earlier_) {
    if (claimed_.contains(name) || !StaysInside(name) || !IsFile(JoinPath(folder_, name))) continue;
    DB_TRY(RemovePath(JoinPath(folder_, name)));
    ++removed;
    std::string_view above = FolderOf(name);
    while (!above.empty() && RemoveEmptyFolder(JoinPath(folder_, above))) above = FolderOf(above);
  }
  Bytes names;
  for (const std::string& name : claimed_) names += name + kSeparator;
  DB_TRY(WriteFileIfChanged(JoinPath(folder_, kOutputMarker), names));
  return removed;
}

}  // namespace databuild
