#pragma once
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace databuild {

struct FolderEvent {
  enum class Kind : uint8_t {
    /// A file is being written, and is not yet whole.
    kWriting,
    kFile,
    /// A folder in the watched one has come, gone or changed its permissions.
    kFolder,
    /// The watched folder itself has gone.
    kGone,
    /// Events were dropped.
    kOverflow,
  };

  Kind kind = Kind::kFile;
  int watch = 0;
  std::string name;
};

/// The system's notices of changes in folders.
class FolderEvents {
 public:
  FolderEvents();
  FolderEvents(const FolderEvents&) = delete;
  FolderEvents& operator=(const FolderEvents&) = delete;
  ~FolderEvents();

  /// The same number for the same folder. Nullopt at the system's limit, and on a file system that
  /// other machines can write. `and_below` says that those below it will be watched too.
  std::optional<int> Watch(const std::string& folder, bool and_below = false) const;
  void Wait(std::chrono::milliseconds timeout) const;
  /// All so far, without waiting.
  std::vector<FolderEvent> Take() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// How a file can change with no event in its folder.
enum class Alias : uint8_t { kNone, kHardLink, kSymbolicLink };
Alias AliasOf(const std::string& path);
/// As it is written in the link. Nullopt for what is no symbolic link.
std::optional<std::string> LinkText(const std::string& path);

}  // namespace databuild
