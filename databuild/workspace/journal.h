// Every local operation is recorded, with the bytes that it replaces, before it touches a file. So
// it can be finished after a crash, undone and redone.
#pragma once
#include <set>

#include "databuild/workspace/workspace.h"

namespace databuild {

struct FileState {
  /// None when the file is not on the disk.
  std::optional<Content> disk;
  LocalAsset local;
  DATABUILD_FIELDS(disk, local)
};

struct Step {
  std::string path;
  FileState before;
  FileState after;
  DATABUILD_FIELDS(path, before, after)
};

struct Operation {
  /// "checkout", "move".
  std::string verb;
  std::vector<Step> steps;
  DATABUILD_FIELDS(verb, steps)
};

struct Performed {
  std::string verb;
  std::vector<std::string> paths;
  std::vector<Diagnostic> warnings;
};

/// A step that changes nothing yet.
Result<Step> BeginStep(Workspace& copy, const std::string& path);
/// Stores new bytes for a step to name.
Result<repository::FileId> KeepBytes(Workspace& copy, ByteView bytes);
/// Stores a file of the disk for a step at another path to name.
Status KeepFile(Workspace& copy, const std::string& path, const FileState& state);

/// Takes the checkouts that the steps ask for, and makes them. With the server away it goes on
/// without the checkouts, unless it `needs_server`.
Result<Performed> Perform(Workspace& copy, Operation operation, bool needs_server = false);
/// Both refuse to write a file that something else has saved since.
Result<Performed> Undo(Workspace& copy);
Result<Performed> Redo(Workspace& copy);

/// Those that are done and not yet committed, newest first.
std::vector<Operation> OperationsCalled(Workspace& copy, std::string_view verb);

Status FinishInterrupted(Workspace& copy);
/// What has been committed can no longer be undone.
void ForgetSteps(Workspace& copy, const std::set<std::string>& paths);

}  // namespace databuild
