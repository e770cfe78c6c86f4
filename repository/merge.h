// Three-way merges. A real conflict is the error "conflict", whose cause says what differs.
#pragma once
#include <functional>
#include <optional>

#include "repository/entry.h"

namespace databuild::repository {

/// `ours`, with the fields that `theirs` has changed since `base`. An array is one field.
Result<Bytes> MergeJson(ByteView base, ByteView ours, ByteView theirs);

struct MergeFiles {
  std::function<Result<Bytes>(const FileId&)> read;
  std::function<Status(ByteView)> write;
};

/// Nullopt is a file that does not exist. A file and its sidecar merge apart, and only JSON merges
/// when both sides have changed it.
Result<std::optional<Content>> MergeContent(std::string_view path,
                                            const std::optional<Content>& base,
                                            const std::optional<Content>& ours,
                                            const std::optional<Content>& theirs,
                                            const MergeFiles& files);

}  // namespace databuild::repository
