// A structured asset as the compiler reads it, with what each file of its chain of bases wrote.
#pragma once
#include "databuild/serve/live/live_build.h"

namespace databuild::serve {

struct FormSource {
  struct File {
    std::string path;
    /// A base's paths are rooted here, so that its values hold in an heir too.
    Json written;
    /// What `written` was parsed from. Empty for MessagePack.
    std::string text;
  };

  /// Owns `schema`.
  std::shared_ptr<const LiveProject> live;
  const schema::Schema* schema = nullptr;
  bool is_declared = false;
  /// The type's class, as a field that is named for the type.
  schema::Field root;
  Bytes bytes;
  /// The asset's own, and then its bases.
  std::vector<File> files;
  /// Canonical, whatever is wrong with the files.
  Json value;
  /// The errors that a build would report, short of compiling a material's shaders.
  std::vector<Diagnostic> faults;
  /// A fault has ended the reading, so that mending it may bring others to light.
  bool hides_faults = false;
  /// The textures that a material's shaders declare.
  std::vector<std::string> slots;
};

/// With a `draft`, as if the file held those bytes. Fails when it is not a JSON object.
Result<FormSource> ReadFormSource(LiveBuild& build, const std::string& path,
                                  const Bytes* draft = nullptr);

}  // namespace databuild::serve
