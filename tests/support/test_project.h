#pragma once
#include <gmock/gmock.h>

#include <map>
#include <set>
#include <string>

#include "core/json.h"
#include "tests/support/sandbox.h"

namespace databuild::testing {

/// One run of `databuild --json`.
struct Built : Outcome {
  Json report;
  /// The assets whose builder ran, from the progress lines.
  std::set<std::string> compiled;

  int64_t Count(std::string_view name) const { return report[name].AsInt().value_or(-1); }
  /// "path:line code" for each diagnostic.
  std::vector<std::string> Diagnostics() const;
  std::string Manifests() const { return WriteJson(report["manifests"]); }
};

void PrintTo(const Built& built, std::ostream* out);

/// A project in a sandbox, driven through the real program. Its assets are under `assets/`.
class TestProject : public Sandbox {
 public:
  /// `settings` follow a `[project]` table.
  explicit TestProject(const std::string& settings = "");

  void Configure(const std::string& settings) const;
  void Add(const std::string& path, ByteView bytes) const { Write("assets/" + path, bytes); }
  void Delete(const std::string& path) const;

  /// Runs `databuild --json` with `arguments`, which the shell splits.
  Built Invoke(const std::string& arguments, const std::string& variables = "") const;
  Built Build(const std::string& flags = "") const;
  /// Builds a copy that has no state.
  Built CleanBuild(const std::string& flags = "") const;
  /// By path.
  std::map<std::string, Json> Manifest(const std::string& flags = "") const;
  /// The root as the last build left it, where `Manifest` builds first.
  Bytes StoredManifest(const std::string& environment) const;
  Bytes Cat(const std::string& path, const std::string& flags = "") const;
};

/// A valid PNG whose pixels come from `seed`.
Bytes Png(uint32_t seed, uint32_t side = 4);
/// A short valid WAV whose samples come from `seed`.
Bytes Wav(uint32_t seed);
/// A fragment shader that starts with `preamble` and whose output is `value`.
std::string Frag(const std::string& preamble, const std::string& value);
/// A glTF triangle whose buffer is the file `buffer`, and whose material has `image` if not empty.
std::string Gltf(const std::string& buffer, const std::string& image = "");
Bytes TriangleBuffer(float size);
std::string DataUri(ByteView png);

/// Exit status 0, and a builder run for exactly these assets.
::testing::Matcher<const Built&> Compiles(const std::set<std::string>& paths);
inline auto CompilesNothing() { return Compiles({}); }
/// Exit status 1, and exactly these "path:line code" diagnostics.
::testing::Matcher<const Built&> FailsWith(const std::vector<std::string>& diagnostics);

}  // namespace databuild::testing
