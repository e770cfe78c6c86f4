#include "tests/support/test_project.h"

#include <fmt/core.h>
#include <openssl/evp.h>
#include <zlib.h>

#include <random>

#include "core/text.h"

namespace databuild::testing {
namespace {

using ::testing::AllOf;
using ::testing::Field;

Bytes BigEndian(uint64_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16),
          static_cast<char>(value >> 8), static_cast<char>(value)};
}

const unsigned char* Units(ByteView bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

Bytes Chunk(const Bytes& kind_and_body) {
  return BigEndian(kind_and_body.size() - 4) + kind_and_body +
         BigEndian(crc32_z(0, Units(kind_and_body), kind_and_body.size()));
}

}  // namespace

std::vector<std::string> Built::Diagnostics() const {
  std::vector<std::string> lines;
  for (const Json& found : report["diagnostics"].items) {
    lines.push_back(
        fmt::format("{}:{} {}", found["path"].text, found["line"].text, found["code"].text));
  }
  return lines;
}

void PrintTo(const Built& built, std::ostream* out) {
  *out << "status " << built.status << "\n" << built.err << built.out;
}

TestProject::TestProject(const std::string& settings) {
  std::filesystem::create_directory(root() / "assets");
  Configure(settings);
}

void TestProject::Configure(const std::string& settings) const {
  Write("databuild.toml", "[project]\nassets = \"assets\"\n" + settings);
}

void TestProject::Delete(const std::string& path) const {
  std::filesystem::remove_all(root() / "assets" / path);
}

Built TestProject::Invoke(const std::string& arguments, const std::string& variables) const {
  Built built{Shell(variables + " databuild --json " + arguments)};
  if (Result<Json> report = ParseJson(built.out); report.ok()) built.report = *std::move(report);
  constexpr std::string_view kMark = "] Compiling ";
  for (const std::string_view line : Split(built.err, '\n')) {
    if (const size_t at = line.find(kMark); at != std::string_view::npos)
      built.compiled.emplace(line.substr(at + kMark.size()));
  }
  return built;
}

Built TestProject::Build(const std::string& flags) const {
  return Invoke("--sourcepull --compile all " + flags);
}

Built TestProject::CleanBuild(const std::string& flags) const {
  Shell("rm -rf ../clean && mkdir ../clean && cp -a * ../clean/");
  return Build("-C ../clean " + flags);
}

std::map<std::string, Json> TestProject::Manifest(const std::string& flags) const {
  const Outcome listed = Shell("databuild manifest list --json " + flags);
  EXPECT_EQ(listed.status, 0) << listed.err;
  std::map<std::string, Json> entries;
  for (const std::string_view line : Split(Trim(listed.out), '\n')) {
    if (const Result<Json> entry = ParseJson(line); entry.ok())
      entries[(*entry)["path"].text] = *entry;
  }
  return entries;
}

Bytes TestProject::StoredManifest(const std::string& environment) const {
  Bytes root = Read(".databuild/manifests/desktop." + environment + ".dev.dev.dev.manifest");
  EXPECT_FALSE(root.empty());
  return root;
}

Bytes TestProject::Cat(const std::string& path, const std::string& flags) const {
  const Outcome printed = Shell(fmt::format("databuild cat {} {}", ShellQuote(path), flags));
  EXPECT_EQ(printed.status, 0) << printed.err;
  return printed.out;
}

Bytes Png(uint32_t seed, uint32_t side) {
  std::mt19937 random(seed);
  Bytes rows;
  for (uint32_t y = 0; y < side; ++y) {
    rows += '\0';
    for (uint32_t i = 0; i < side * 3; ++i) rows += static_cast<char>(random());
  }
  uLongf size = compressBound(rows.size());
  Bytes packed(size, '\0');
  compress2(reinterpret_cast<unsigned char*>(packed.data()), &size, Units(rows), rows.size(), 0);
  return "\x89PNG\r\n\x1a\n" +
         Chunk("IHDR" + BigEndian(side) + BigEndian(side) + Bytes{8, 2, 0, 0, 0}) +
         Chunk("IDAT" + packed.substr(0, size)) + Chunk("IEND");
}

Bytes Wav(uint32_t seed) {
  constexpr uint32_t kSamples = 480;
  std::mt19937 random(seed);
  Bytes wav = "RIFF";
  AppendRaw(wav, 36 + kSamples * 2);
  wav += "WAVEfmt ";
  for (const uint32_t field : {16U, 0x10001U, 48000U, 96000U, 0x100002U}) AppendRaw(wav, field);
  wav += "data";
  AppendRaw(wav, kSamples * 2);
  for (uint32_t i = 0; i < kSamples; ++i) AppendRaw(wav, static_cast<uint16_t>(random() % 8000));
  return wav;
}

std::string Frag(const std::string& preamble, const std::string& value) {
  return fmt::format(
      "#version 450\n{}\nlayout(location = 0) out vec4 colour;\nvoid main() {{ colour = vec4({}); "
      "}}\n",
      preamble, value);
}

std::string Gltf(const std::string& buffer, const std::string& image) {
  const std::string material =
      image.empty() ? "" : R"(, "images": [{"name": "skin", "uri": ")" + image + R"("}],
"textures": [{"source": 0}], "materials": [{"emissiveTexture": {"index": 0}}])";
  return R"({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
"meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
"accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0]}],
"bufferViews": [{"buffer": 0, "byteLength": 36}],
"buffers": [{"byteLength": 36, "uri": ")" +
         buffer + "\"}]" + material + "}\n";
}

Bytes TriangleBuffer(float size) {
  Bytes bytes;
  for (const float value : {0.F, 0.F, 0.F, 1.F, 0.F, 0.F, size, 1.F, 0.F}) AppendRaw(bytes, value);
  return bytes;
}

std::string DataUri(ByteView png) {
  std::string text(png.size() / 3 * 4 + 8, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), Units(png),
                              static_cast<int>(png.size())));
  return "data:image/png;base64," + text;
}

::testing::Matcher<const Built&> Compiles(const std::set<std::string>& paths) {
  const auto runs = [](const Built& built) { return built.Count("compiled"); };
  return AllOf(Field("status", &Built::status, 0), Field("compiled", &Built::compiled, paths),
               ::testing::ResultOf("runs", runs, static_cast<int64_t>(paths.size())));
}

::testing::Matcher<const Built&> FailsWith(const std::vector<std::string>& diagnostics) {
  return AllOf(Field("status", &Built::status, 1),
               ::testing::Property("diagnostics", &Built::Diagnostics,
                                   ::testing::UnorderedElementsAreArray(diagnostics)));
}

}  // namespace databuild::testing
