// Other people's programs and libraries.
#pragma once
#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/bytes.h"
#include "core/result.h"

namespace databuild {

struct ProgramExit {
  bool succeeded = false;
  bool timed_out = false;
  /// "exited with status 3", "crashed (SIGSEGV)".
  std::string how;
  /// The end of what it printed, on both streams.
  Bytes output;
};

/// Runs `arguments`, the first of which is a path, in `folder` and without a shell. It gets this
/// process's PATH and an otherwise fixed environment. It and all that it started are killed when it
/// exits, at the timeout, and on Ctrl-C.
Result<ProgramExit> RunProgram(const std::vector<std::string>& arguments, const std::string& folder,
                               std::chrono::seconds timeout);
/// That environment, as NAME=VALUE.
std::vector<std::string> FixedEnvironment(const std::string& folder);
/// PATH, or the usual one.
std::string ProgramFolders();
/// Whether a program is named without its folder, and so is looked for on PATH.
bool IsBareName(const std::string& program);
/// Searches PATH.
std::optional<std::string> FindProgram(const std::string& name);

/// A new folder, removed with this object.
class TemporaryFolder {
 public:
  /// In the system's folder for them when `parent` is empty.
  static Result<TemporaryFolder> Create(const std::string& parent = "");
  TemporaryFolder(TemporaryFolder&& other) noexcept;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  explicit TemporaryFolder(std::string path) : path_(std::move(path)) {}
  std::string path_;
};

/// Loads a shared library, for as long as the process lives, and finds a function in it.
Result<void*> LoadFunction(const std::string& library, const char* name);

}  // namespace databuild
