// A build decodes in a child process. Only a texture that it has survived is decoded in this one.
#pragma once
#include "databuild/serve/blobs.h"
#include "databuild/serve/live/live_build.h"
#include "databuild/serve/page/previews/container_cache.h"

namespace databuild::serve {

struct OpenedTexture {
  Settings facts;
  /// Without levels when its format cannot be decoded.
  SharedContainer compiled;
  /// What the builder makes of the source when it neither compresses nor scales. Null unless it was
  /// asked for, and fits the project's memory budget.
  SharedContainer source;
  uint64_t source_bytes = 0;
};

/// Compiles textures on the build's thread, and decodes them on the caller's. Any thread may call
/// it.
class TextureReader {
 public:
  enum class Wanted : uint8_t {
    kCompiled,
    kWithSource,
    /// The asset, or else the texture of its that shows it best.
    kCover,
  };

  TextureReader(LiveBuild& build, Blobs& blobs) : build_(build), blobs_(blobs) {}

  /// `word` and `target` are CompileForTarget's. An error unless the texture builds.
  Result<OpenedTexture> Open(const std::string& word, const std::string& target, Wanted wanted);

 private:
  LiveBuild& build_;
  Blobs& blobs_;
  ContainerCache cache_;
};

}  // namespace databuild::serve
