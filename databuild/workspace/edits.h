// The local operations. Paths are from the project's folder, and a folder stands for all below it.
// Each is journaled, and is refused whole or done whole.
#pragma once
#include "databuild/project/project.h"
#include "databuild/workspace/journal.h"

namespace databuild {

using Paths = std::vector<std::string>;

/// The error for a path that names nothing, with the nearest name in its folder.
Diagnostic NoSuchFile(Workspace& copy, const std::string& path);

/// Puts files on the disk, to look at. It is not an edit, so it is not journaled.
Result<Performed> GetFiles(Workspace& copy, const Paths& paths);
/// Takes the newest versions, and holds them against everyone else.
Result<Performed> CheckOut(Workspace& copy, const Paths& paths);
/// A folder gives its untracked assets. A file that is named is added even when it is not an asset.
Result<Performed> AddFiles(Workspace& copy, const Project& project, const Paths& paths);
Result<Performed> DeleteFiles(Workspace& copy, const Paths& paths, bool archive);
/// Back to the newest version. A file that was added stays on the disk, unless a move made it.
Result<Performed> RevertFiles(Workspace& copy, const Paths& paths);
/// Makes an earlier version a local edit: that of `commit`, or for 0 the last that was not a
/// deletion.
Result<Performed> RestoreFile(Workspace& copy, const std::string& path, int64_t commit);

enum class Resolving : uint8_t { kMerge, kOurs, kTheirs };
/// Bases stale edits on the newest version.
Result<Performed> ResolveFiles(Workspace& copy, const Paths& paths, Resolving how);

Result<Performed> Unshelve(Workspace& copy, const repository::Shelf& shelf);

/// The file as the workspace sees it: from the disk, or else from the repository.
Result<Bytes> ReadView(Workspace& copy, const std::string& path);
/// An editor's save. It adds a new file, and checks out one that the repository has.
Result<Performed> WriteView(Workspace& copy, const std::string& path, ByteView bytes);
/// The same two for the sidecar of the file at `path`. An empty one is none.
Result<Bytes> ReadSidecarView(Workspace& copy, const std::string& path);
Result<Performed> WriteSidecarView(Workspace& copy, const std::string& path, ByteView bytes);

/// Sets a step's outcome: an edit to `content`, or for none a deletion.
void EditTo(Step& step, const std::optional<Content>& content);
/// What the workspace sees at a step's start.
std::optional<Content> SeenBefore(const Step& step);

}  // namespace databuild
