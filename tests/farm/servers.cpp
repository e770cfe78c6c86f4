#include "tests/farm/servers.h"

#include <fmt/core.h>

#include <random>

namespace databuild::testing {

void Worker::Launch(const std::string& flags) {
  Start("databuild-worker --listen 127.0.0.1:0 --store store " + flags);
}

int64_t Worker::Count(std::string_view name) const {
  const Result<Json> status = ParseJson(Shell("databuild farm status --json" + Flag()).out);
  return status.ok() ? (*status)["servers"].items.at(0)[name].AsInt().value_or(-1) : -1;
}

std::string Worker::BlobPath(const std::string& digest) const {
  return fmt::format("store/cas/{:.2}/{}", digest, digest);
}

Proxy::Proxy(const Server& behind, const std::string& fault) {
  Start(fmt::format("/usr/bin/python3 -B {} {} {}",
                    ShellQuote((SourceFolder() / "tests/farm/faulty_proxy.py").string()),
                    behind.url().substr(behind.url().rfind(':') + 1), fault));
}

void AddEveryKind(const TestProject& project) {
  for (uint32_t seed = 0; seed < 6; ++seed) project.Add(fmt::format("{}.png", seed), Png(seed, 16));
  project.Add("fog.glsl", "const float kFog = 0.5;\n");
  project.Add("water.frag", Frag("#include \"fog.glsl\"", "kFog"));
  project.Add("tint.frag",
              "#ifndef TINT\n#define TINT 1.0\n#endif\nTexture2D a : register(t0);\n"
              "float4 main() : SV_Target { return a[uint2(0, 0)] * TINT; }");
  project.Add(
      "red.material.json",
      R"({"shaders": ["tint.frag"], "defines": {"TINT": 0.25}, "textures": {"a": "0.png"}})");
  project.Add("hero.bin", TriangleBuffer(1));
  project.Add("hero.gltf", Gltf("hero.bin", DataUri(Png(99))));
  project.Add("step.wav", Wav(1));
  std::mt19937 random(7);
  Bytes movie(5 << 20, '\0');
  for (char& byte : movie) byte = static_cast<char>(random());
  project.Add("movie.dat", movie);
  project.Add("empty.txt", "");
}

std::vector<std::string> Codes(const Built& built) {
  std::vector<std::string> codes;
  for (const Json& found : built.report["diagnostics"].items) codes.push_back(found["code"].text);
  return codes;
}

}  // namespace databuild::testing
