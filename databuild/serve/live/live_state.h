#pragma once
#include <memory>

#include "core/digest.h"
#include "core/json.h"

namespace databuild::serve {

/// How the configuration's whole manifest stands to the disk.
enum class WholeState : uint8_t {
  kNeverBuilt,
  kBehind,
  kCurrent,
  /// Its environment takes only a sound build, and the last was not.
  kWithheld,
  /// The project file or a schema is broken, so the last good one serves.
  kOldProject,
};

struct LiveState {
  /// Counts up whenever any of the rest changes.
  uint64_t version = 0;
  /// The live manifest's root. Its shards and assets are in the store.
  Bytes root;
  Digest manifest;
  size_t assets = 0;
  /// Changes when any source, schema or the project file does.
  uint64_t sources = 0;
  /// Builder runs since the server started.
  size_t compiled = 0;
  /// `verb` is empty when nothing is being built.
  struct Progress {
    std::string verb;
    size_t done = 0;
    size_t total = 0;
  } progress;
  /// As of when it was last followed.
  WholeState whole = WholeState::kBehind;
  /// Of the project and the live assets; and of every asset, while the whole project is followed.
  /// The errors are last.
  std::shared_ptr<const std::vector<Diagnostic>> diagnostics =
      std::make_shared<std::vector<Diagnostic>>();
  /// Counts up when they change.
  uint64_t diagnostics_version = 0;
};

/// What `/status` and the page's status have in common.
Json StatusJson(const LiveState& state);

}  // namespace databuild::serve
