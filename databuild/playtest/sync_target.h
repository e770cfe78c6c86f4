// Where `databuild sync` puts a build. Paths are from the destination's folder.
#pragma once
#include <map>
#include <memory>

#include "store/blob_store.h"

namespace databuild::serve {

inline constexpr std::string_view kNamedFolder = "assets";

/// Sizes, by path.
using Listing = std::map<std::string, uint64_t>;
/// The size of what is neither a file nor a folder, such as a symbolic link.
inline constexpr uint64_t kNotAFile = UINT64_MAX;

/// From one of the destination's files to another.
struct LocalCopy {
  std::string from;
  std::string to;
};

struct OutgoingFile {
  std::string path;
  uint64_t size = 0;
  ByteSource source;
};

class SyncTarget {
 public:
  /// A folder, `adb:FOLDER` or `adb:SERIAL:FOLDER`.
  static Result<std::unique_ptr<SyncTarget>> Open(const std::string& destination);
  virtual ~SyncTarget() = default;

  /// The files at the top and under `blobs/`, and all but folders under `assets/`. The folder is
  /// made if it is absent.
  virtual Result<Listing> List() = 0;
  /// One for each, worked out where the files are.
  virtual Result<std::vector<Digest>> DigestsOf(const std::vector<std::string>& paths) = 0;
  virtual Result<Bytes> Read(const std::string& path) = 0;
  /// One transfer. Each file appears whole or not at all, in order, and all are durable on success.
  virtual Status Send(const std::vector<OutgoingFile>& files) = 0;
  /// As Send, but no file's bytes travel.
  virtual Status Copy(const std::vector<LocalCopy>& copies) = 0;
  /// With the folders of `assets/` that this empties.
  virtual Status Remove(const std::vector<std::string>& paths) = 0;
};

}  // namespace databuild::serve
