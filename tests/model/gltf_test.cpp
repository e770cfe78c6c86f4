#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "core/digest.h"
#include "tests/model/model_testing.h"
#include "tests/support/sandbox.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

template <typename T>
Bytes Raw(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string Base64(ByteView bytes) {
  const Sandbox sandbox;
  sandbox.Write("bytes", bytes);
  return sandbox.Run({"base64", "-w0", "bytes"}).out;
}

// A glTF document whose buffer views are laid out one after another.
struct Source {
  size_t AddView(const Bytes& bytes, const std::string& more = "") {
    views += fmt::format(R"({}{{"buffer": 0, "byteOffset": {}, "byteLength": {}{}}})",
                         view_count > 0 ? ", " : "", binary.size(), bytes.size(), more);
    binary += bytes;
    binary.resize((binary.size() + 3) / 4 * 4);
    return view_count++;
  }
  std::string Text(const std::string& buffer_members) const {
    return fmt::format(
        "{{\"asset\": {{\"version\": \"2.0\"}},\n\"buffers\": [{{{}\"byteLength\": {}}}],\n"
        "\"bufferViews\": [{}],\n{}}}",
        buffer_members, binary.size(), views, body);
  }
  Bytes AsGlb() const { return PackGlb(Text(""), binary); }
  Source With(std::string_view from, std::string_view to) const {
    Source changed = *this;
    changed.body = Replace(body, from, to);
    return changed;
  }

  std::string body;
  std::string views;
  size_t view_count = 0;
  Bytes binary;
};

Source Triangle(const std::string& more = "") {
  Source source;
  source.AddView(Raw<float>({0, 0, 0, 1, 0, 0, 0, 1, 0}));
  source.AddView(Raw<uint16_t>({2, 0, 1}));
  source.body = R"("accessors": [
{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"},
{"bufferView": 1, "componentType": 5123, "count": 3, "type": "SCALAR"}],
"meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
"nodes": [{"mesh": 0}])" +
                more;
  return source;
}

// Skinned, morphed and animated, with interleaved, sparse and shared accessors. Vertex 3 repeats
// vertex 1, vertex 4 differs from vertex 2 only in a morph target, and vertex 6 is unused.
Source Character() {
  Source source;
  source.AddView(Raw<float>({0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 1, 0, 0,
                             1, 0, 0, 1, 0, 0, 1, 1, 1, 0, 1, 1, 9, 9, 9, 0, 0}),
                 R"(, "byteStride": 20)");
  source.AddView(Raw<uint32_t>({0, 1, 0, 1, 0, 1, 0}));
  source.AddView(Raw(std::vector<uint32_t>(7, 255)));
  source.AddView(Raw<uint8_t>({0, 1, 2, 3, 5, 4}));
  source.AddView(Raw<uint16_t>({4}));
  source.AddView(Raw<float>({0, 0, 0.1F}));
  const Bytes identity = Raw<float>({1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1});
  source.AddView(identity + identity);
  source.AddView(Raw<float>({0, 0.7F}));
  source.AddView(Raw<float>({0, 0, 0, 1, 0, 1, 0, 0}));
  source.body = R"("accessors": [
{"bufferView": 0, "componentType": 5126, "count": 7, "type": "VEC3", "name": "rest",
 "min": [0, 0, 0], "max": [9, 9, 9], "extras": {"kept": true}},
{"bufferView": 0, "byteOffset": 12, "componentType": 5126, "count": 7, "type": "VEC2"},
{"bufferView": 1, "componentType": 5121, "count": 7, "type": "VEC4"},
{"bufferView": 2, "componentType": 5121, "normalized": true, "count": 7, "type": "VEC4"},
{"bufferView": 3, "componentType": 5121, "count": 6, "type": "SCALAR"},
{"componentType": 5126, "count": 7, "type": "VEC3", "sparse": {"count": 1,
 "indices": {"bufferView": 4, "componentType": 5123}, "values": {"bufferView": 5}}},
{"bufferView": 6, "componentType": 5126, "count": 2, "type": "MAT4"},
{"bufferView": 7, "componentType": 5126, "count": 2, "type": "SCALAR"},
{"bufferView": 8, "componentType": 5126, "count": 2, "type": "VEC4"},
{"bufferView": 3, "byteOffset": 3, "componentType": 5121, "count": 3, "type": "SCALAR"}],
"meshes": [
{"name": "body", "weights": [0.5], "extras": {"targetNames": ["smile"]}, "primitives": [
 {"attributes": {"POSITION": 0, "TEXCOORD_0": 1, "JOINTS_0": 2, "WEIGHTS_0": 3}, "indices": 4,
  "targets": [{"POSITION": 5}], "material": 0},
 {"attributes": {"POSITION": 0, "TEXCOORD_0": 1, "JOINTS_0": 2, "WEIGHTS_0": 3}, "indices": 9,
  "targets": [{"POSITION": 5}]}]},
{"name": "others", "primitives": [{"attributes": {"POSITION": 0}, "mode": 0},
 {"attributes": {"POSITION": 0}, "mode": 1, "indices": 4},
 {"attributes": {"POSITION": 0}, "mode": 5}, {"attributes": {"POSITION": 0}, "mode": 6}]}],
"materials": [{"name": "skin", "extensions": {"KHR_materials_unlit": {}}}],
"extensionsUsed": ["KHR_materials_unlit"], "extensionsRequired": ["KHR_materials_unlit"],
"cameras": [{"type": "perspective", "perspective": {"yfov": 0.80, "znear": 1e-2}}],
"nodes": [{"name": "hero", "mesh": 0, "skin": 0, "extras": {"id": 9007199254740993}},
 {"name": "hip", "children": [2]}, {"name": "膝", "translation": [0, 1, 0]},
 {"camera": 0, "mesh": 1}],
"skins": [{"joints": [1, 2], "inverseBindMatrices": 6}],
"animations": [{"name": "wave", "samplers": [{"input": 7, "output": 8}, {"input": 7, "output": 7}],
 "channels": [{"sampler": 0, "target": {"node": 2, "path": "rotation"}},
              {"sampler": 1, "target": {"node": 0, "path": "weights"}}]}],
"scene": 0, "scenes": [{"nodes": [0, 1, 3]}], "extras": [])";
  return source;
}

// A grid of side x side quads, as unindexed triangles in a shuffled order.
Source ShuffledGrid(uint32_t side) {
  std::vector<uint32_t> order(side * side * 2);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(7);
  for (size_t i = 1; i < order.size(); ++i) std::swap(order[i], order[random() % (i + 1)]);
  std::vector<float> positions;
  for (const uint32_t triangle : order) {
    for (const uint32_t corner : {0U, triangle % 2 == 0 ? 1U : 3U, triangle % 2 == 0 ? 3U : 2U}) {
      const uint32_t x = triangle / 2 % side + corner % 2;
      const uint32_t y = triangle / 2 / side + corner / 2;
      positions.insert(positions.end(), {static_cast<float>(x), static_cast<float>(y), 0});
    }
  }
  Source source;
  source.AddView(Raw(positions));
  source.body = Replace(R"("materials": [{"alphaMode": "OPAQUE"}],
"accessors": [{"bufferView": 0, "componentType": 5126, "count": COUNT, "type": "VEC3"}],
"meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}])",
                        "COUNT", std::to_string(order.size() * 3));
  return source;
}

// Vertices transformed per triangle, with a first-in first-out cache of 16.
double CacheMisses(const Elements& indices) {
  std::vector<double> cache(16, -1);
  size_t misses = 0;
  for (const auto& index : indices) {
    if (std::ranges::count(cache, index[0]) == 0) cache[misses++ % cache.size()] = index[0];
  }
  return 3.0 * static_cast<double>(misses) / static_cast<double>(indices.size());
}

TEST(Gltf, KeepsSkinsMorphsAnimationsAndExtras) {
  const Bytes source = Character().AsGlb();
  std::vector<Bytes> outputs;
  for (const bool optimize : {true, false}) {
    outputs.push_back(MustBuild("glb", source, {}, optimize).bytes);
    ExpectSameModel(Glb(source), Glb(outputs.back()));
  }
  EXPECT_EQ(ValidatorErrors(outputs), "");
}

TEST(Gltf, WeldsOnlyWhatIsEqualInEveryAttribute) {
  const CompileOutput output = MustBuild("glb", Character().AsGlb());
  const Glb glb(output.bytes);
  const std::string body = "accessors/" + glb.Text("meshes/0/primitives/0/attributes/POSITION");
  EXPECT_EQ(glb.Text(body + "/count"), "5");
  EXPECT_EQ(glb.Text(body + "/max"), "[1, 1, 0]");
  EXPECT_EQ(glb.Text(body + "/extras"), R"({"kept": true})");
  EXPECT_EQ(glb.Text("meshes/0/primitives/0/attributes"),
            glb.Text("meshes/0/primitives/1/attributes"));
  const std::string target = "accessors/" + glb.Text("meshes/0/primitives/0/targets/0/POSITION");
  EXPECT_EQ(glb.Text(target + "/sparse/count"), "1");

  Settings facts;
  facts.values = {{"triangles", 13}, {"vertices", 12}, {"meshes", 2},
                  {"materials", 1},  {"nodes", 4},     {"animations", 1}};
  EXPECT_EQ(output.facts, facts);
}

TEST(Gltf, WeldsAcrossMoreStreamsThanTheLibraryTakes) {
  Source source = Triangle();
  source.binary.replace(0, 36, Bytes(36, '\0'));
  source.AddView(Raw<float>({1, 1, 2}));
  std::string accessors;
  std::string attributes;
  for (int i = 0; i < 40; ++i) {
    accessors += fmt::format(R"(, {{{}"componentType": 5126, "count": 3, "type": "SCALAR"}})",
                             i == 20 ? R"("bufferView": 2, )" : "");
    attributes += fmt::format(R"(, "_A{}": {})", i, i + 2);
  }
  source = source.With(R"("SCALAR"})", R"("SCALAR"})" + accessors)
               .With(R"("POSITION": 0)", R"("POSITION": 0)" + attributes);
  const CompileOutput output = MustBuild("glb", source.AsGlb());
  EXPECT_EQ(output.facts.Int("vertices"), 2);
  ExpectSameModel(Glb(source.AsGlb()), Glb(output.bytes));
}

TEST(Gltf, ReordersTrianglesUnlessBlendedOrSwitchedOff) {
  const Source grid = ShuffledGrid(20);
  const Glb before(grid.AsGlb());
  const std::string primitive = "meshes/0/primitives/0";
  const Glb optimized(MustBuild("glb", grid.AsGlb()).bytes);
  ExpectSameModel(before, optimized);
  EXPECT_EQ(optimized.Text("accessors/0/count"), "441");
  EXPECT_LT(CacheMisses(optimized.Read(optimized.At(primitive + "/indices"))), 0.9);

  const Glb blended(MustBuild("glb", grid.With("OPAQUE", "BLEND").AsGlb()).bytes);
  EXPECT_EQ(blended.Text("accessors/0/count"), "441");
  EXPECT_TRUE(blended.Corners(blended.At(primitive)) == before.Corners(before.At(primitive)));
  EXPECT_TRUE(Glb(MustBuild("glb", grid.AsGlb(), {}, false).bytes).binary == before.binary);
}

TEST(Gltf, WidensIndicesPast65535Vertices) {
  const Bytes output = MustBuild("glb", ShuffledGrid(255).AsGlb()).bytes;
  EXPECT_EQ(Glb(output).Text("accessors/0/count"), "65536");
  EXPECT_EQ(Glb(output).Text("accessors/1/componentType"), "5125");
  EXPECT_EQ(ValidatorErrors({output}), "");
}

TEST(Gltf, KeepsQuantizedAndInstancedMeshes) {
  Source source = Triangle(R"(,
"extensionsUsed": ["KHR_mesh_quantization", "EXT_mesh_gpu_instancing"],
"extensionsRequired": ["KHR_mesh_quantization", "EXT_mesh_gpu_instancing"])");
  source.AddView(Raw<int16_t>({-5, 0, 0, 77, 5, 0, 0, 78, 0, 9, 0, 79}), R"(, "byteStride": 8)");
  source = source
               .With(R"("SCALAR"})", R"("SCALAR"},
{"bufferView": 2, "componentType": 5122, "count": 3, "type": "VEC3"})")
               .With(R"("POSITION": 0)", R"("POSITION": 2)")
               .With(R"("mesh": 0)", R"("mesh": 0,
"extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}})");
  const Bytes output = MustBuild("glb", source.AsGlb()).bytes;
  const Glb before(source.AsGlb());
  const Glb after(output);
  EXPECT_EQ(after.Triangles(after.At("meshes/0/primitives/0")),
            before.Triangles(before.At("meshes/0/primitives/0")));
  EXPECT_EQ(
      after.Read(after.At("nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/TRANSLATION")),
      before.Read(0));
  EXPECT_EQ(ValidatorErrors({output}), "");
}

TEST(Gltf, EveryWayToSaveItGivesTheSameBytes) {
  const Source source = Character();
  const Bytes expected = MustBuild("glb", source.AsGlb()).bytes;
  const Files files = {{"my 100%.bin", source.binary}};
  const std::string text = source.Text(R"("uri": "my%20100%25.bin", )");
  EXPECT_EQ(MustBuild("gltf", text, files).bytes, expected);
  EXPECT_EQ(MustBuild("gltf", source.Text(R"("uri": "my 100%.bin", )"), files).bytes, expected);
  EXPECT_EQ(MustBuild("gltf", "\xEF\xBB\xBF" + Replace(text, "\n", "\r\n"), files).bytes, expected);
  EXPECT_EQ(MustBuild("gltf", source.AsGlb()).bytes, expected);
  const std::string data = "data:application/octet-stream;base64," + Base64(source.binary);
  EXPECT_EQ(MustBuild("gltf", source.Text(R"("uri": ")" + data + "\", ")).bytes, expected);

  const std::string two_buffers =
      Replace(Replace(text, "}],\n\"bufferViews\"",
                      R"(}, {"uri": "b.bin", "byteLength": 140}], "bufferViews")"),
              R"("buffer": 0, "byteOffset": 0,)", R"("buffer": 1,)");
  const Files halves = {{"my 100%.bin", Bytes(140, 'x') + source.binary.substr(140)},
                        {"b.bin", source.binary.substr(0, 140)}};
  EXPECT_EQ(MustBuild("gltf", two_buffers, halves).bytes, expected);
}

TEST(Gltf, UnknownExtensionKeepsWhatItsIndicesName) {
  Source source = Character();
  source.AddView("unused");
  source.AddView("private bytes");
  source =
      source.With(R"("extensionsUsed": [)", R"("extensionsUsed": ["ACME_x", )")
          .With(R"("name": "hip")",
                R"("name": "hip", "extensions": {"ACME_x": {"hull": 0, "keys": [8], "blob": 10}})");
  const Bytes output = MustBuild("glb", source.AsGlb()).bytes;
  const Glb before(source.AsGlb());
  const Glb after(output);
  ExpectSameModel(before, after);
  EXPECT_EQ(after.Read(0), before.Read(0));
  EXPECT_EQ(after.Read(8), before.Read(8));
  EXPECT_EQ(after.View(10), "private bytes");
  EXPECT_THAT(output, Not(HasSubstr("unused")));
  EXPECT_EQ(ValidatorErrors({output}), "");
}

TEST(Gltf, UnknownExtensionOnAPrimitiveKeepsItsVertexOrder) {
  const Source source =
      Triangle().With(R"("indices": 1)", R"("indices": 1, "extensions": {"X": {}})");
  const Glb after(MustBuild("glb", source.AsGlb()).bytes);
  EXPECT_EQ(after.Read(after.At("meshes/0/primitives/0/indices")), (Elements{{2}, {0}, {1}}));
}

TEST(Gltf, OptionalExtensionThatPointsIntoABufferIsDroppedWithAWarning) {
  Source source = Triangle(R"(, "extensionsUsed": ["ACME_packed"])");
  source.AddView("x", R"(, "extensions": {"ACME_packed": {"buffer": 0, "byteLength": 1}})");
  const CompileOutput output = MustBuild("glb", source.AsGlb());
  EXPECT_EQ(output.bytes, MustBuild("glb", Triangle().AsGlb()).bytes);
  ASSERT_EQ(output.diagnostics.size(), 1);
  EXPECT_EQ(output.diagnostics[0].diagnostic.code, "model-extension-dropped");
}

TEST(Gltf, EmbeddedImagesBecomeParts) {
  Source source = Triangle(Replace(R"(, "images": [
{"name": "Wall A", "bufferView": 2, "mimeType": "image/png", "extras": {"artist": "Ana"}},
{"name": "wall a", "uri": "data:image/png;base64,PNG"},
{"bufferView": 2, "mimeType": "image/jpeg", "extras": 5},
{"name": "../up", "bufferView": 2, "mimeType": "image/png"},
{"uri": "maps\\a b.png"}, {"uri": "maps/é%20c.png"}, {"uri": "absent.png"}],
"textures": [{"source": 0}, {"source": 1}, {"source": 2}, {"source": 4}],
"materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0},
 "metallicRoughnessTexture": {"index": 2}}, "normalTexture": {"index": 1},
 "occlusionTexture": {"index": 2}, "emissiveTexture": {"index": 3}}])",
                                   "PNG", Base64(TinyPng())));
  source.AddView(TinyPng());
  const Files files = {{"maps\\a b.png", ""}, {"maps/é c.png", ""}};
  const Result<SplitOutput> split = Models().Split(*MakeJob("glb", source.AsGlb(), files));
  std::vector<std::string> parts;
  for (const Part& part : split->parts) {
    EXPECT_EQ(part.bytes, TinyPng());
    parts.push_back(fmt::format("{} {} {}: {}", part.type, part.suffix, part.name,
                                part.settings.String(kUseSetting)));
  }
  EXPECT_THAT(parts, ElementsAre("Texture png Wall A: color", "Texture png wall a_1: normal",
                                 "Texture png 2: data", "Texture png _._up: "));

  const CompileOutput output = MustBuild("glb", source.AsGlb(), files);
  const Glb glb(output.bytes);
  EXPECT_THAT(output.bytes, Not(HasSubstr("IHDR")));
  EXPECT_THAT(output.bytes, Not(HasSubstr("base64")));
  std::vector<std::string> uris;
  for (const Json& image : glb.root["images"].items) uris.push_back(image["uri"].text);
  EXPECT_THAT(uris, ElementsAre("Wall%20A.webp", "wall%20a_1.webp", "2.webp", "_._up.webp",
                                "maps/a%20b.png.webp", "maps/%C3%A9%20c.png.webp", "absent.png"));
  EXPECT_EQ(glb.Text("images/0/extras"),
            R"({"artist": "Ana", "guid": ")" + GuidOf("Wall A").ToString() + "\"}");
  EXPECT_EQ(glb.Text("images/2/extras/value"), "5");
  EXPECT_EQ(glb.Text("images/6/extras"), "null");
  const auto to = [](const char* name, const char* slot) {
    return Reference{.target = GuidOf(name), .slot = slot};
  };
  EXPECT_THAT(output.references,
              ElementsAre(to("Wall A", "baseColor"), to("wall a_1", "normal"),
                          to("2", "metallicRoughness"), to("2", "occlusion"), to("_._up", "image"),
                          to("maps\\a b.png", "emissive"), to("maps/é c.png", "image")));
  EXPECT_EQ(ValidatorErrors({output.bytes}), "");
}

TEST(Gltf, EmbeddedImageIsToldByItsContent) {
  Source source = Triangle(R"(, "images": [{"bufferView": 2, "mimeType": "image/png"},
{"bufferView": 3, "mimeType": "image/avif"}])");
  source.AddView("\xFF\xD8\xFF\xE0");
  source.AddView("....ftypavif");
  const Result<SplitOutput> split = Models().Split(*MakeJob("glb", source.AsGlb()));
  ASSERT_EQ(split->parts.size(), 1);
  EXPECT_EQ(split->parts[0].suffix, "jpg");
  const Glb glb(MustBuild("glb", source.AsGlb()).bytes);
  EXPECT_EQ(glb.View(glb.At("images/1/bufferView")), "....ftypavif");
}

TEST(Gltf, ScansAndRewritesUris) {
  const Source source =
      Triangle(",\n\"images\": [{\"uri\": \"a%20b.png\"}, {\"uri\": \"data:,\"}]");
  const std::string text = Replace(source.Text(R"("uri": "m.bin", )"), "\n", "\r\n");
  EXPECT_THAT(Models().Scan({text, "gltf"})->requests,
              ElementsAre(Request{.kind = LinkKind::kInclude, .name = "m.bin", .at = {2, 21}},
                          Request{.name = "a b.png", .at = {9, 20}, .type = "Texture"}));
  EXPECT_THAT(Models().Scan({source.AsGlb(), "glb"})->requests,
              ElementsAre(Request{.name = "a b.png", .type = "Texture"}));

  const std::vector<Rename> renames = {{"a b.png", "../new/#1 \"é\".png"}, {"m.bin", "n.bin"}};
  const char* encoded = "../new/%231%20%22%C3%A9%22.png";
  EXPECT_EQ(*Models().Rewrite({text, "gltf"}, renames),
            Replace(Replace(text, "a%20b.png", encoded), "m.bin", "n.bin"));
  EXPECT_EQ(*Models().Rewrite({source.AsGlb(), "glb"}, renames),
            source.With("a%20b.png", encoded).AsGlb());
}

TEST(Gltf, BadInputNamesItsLineAndCause) {
  const Source source = Triangle();
  const std::string text = source.Text(R"("uri": "m.bin", )");
  const auto error = [&](std::string_view from, std::string_view to) {
    return ErrorOf(Build("gltf", Replace(text, from, to), {{"m.bin", source.binary}}));
  };
  EXPECT_EQ(error("\"nodes\"", "\"extensionsRequired\": [\"ACME_x\"], \"nodes\""),
            "8:24 model-extension: the model requires the extension 'ACME_x', which DataBuild "
            "does not read");
  EXPECT_EQ(error("2.0", "1.0"), "1:23 model-version: this is glTF version \"1.0\"");
  EXPECT_EQ(error("m.bin", "n.bin"), "2:21 model-buffer: the buffer 'n.bin' is missing");
  EXPECT_EQ(error("m.bin", "data:;base64,*"),
            "2:21 model-invalid: a buffer's data: URI is malformed");
  EXPECT_EQ(error("44", "45"), "2:13 model-truncated: buffer 'm.bin' has 44 of its 45 bytes");
  EXPECT_EQ(error("\"mesh\": 0", "\"mesh\": 1"),
            "8:20 model-invalid: nodes/*/mesh is 1, but 'meshes' has 1 items");
  EXPECT_EQ(error("\"mesh\": 0", "\"children\": [0]"),
            "8:10 model-invalid: a node is its own ancestor");
  EXPECT_EQ(error("3, \"type\": \"VEC3", "4, \"type\": \"VEC3"),
            "5:1 model-invalid: 4 elements of 12 bytes do not fit in buffer view 0");
  EXPECT_EQ(error("3, \"type\": \"VEC3", "2, \"type\": \"VEC3"),
            "7:71 model-invalid: accessor 1 holds the index 2, but its primitive has 2 vertices");
  EXPECT_EQ(error("\"count\": 3", "\"count\": 4000000000"),
            "5:1 model-too-large: accessors may hold 1 GiB in all");
  EXPECT_EQ(ErrorOf(Build("gltf", text, {{"m.bin", Bytes(36, '\xFF') + source.binary.substr(36)}})),
            "5:1 model-invalid: an accessor holds NaN or infinity");
  EXPECT_EQ(ErrorOf(Build("glb", "")), "0:0 model-empty: the file is empty");
  EXPECT_EQ(ErrorOf(Build("gltf", R"({"asset": {"version": "2.0"}, "scenes": [{}]})")),
            "0:0 model-empty: the model has no nodes, meshes or materials");
}

TEST(Gltf, EveryTruncationIsAnError) {
  const Source source = Triangle();
  const Bytes glb = source.AsGlb();
  const std::string text = source.Text(R"("uri": "m.bin", )");
  for (size_t size = 0; size < glb.size(); ++size) {
    EXPECT_FALSE(Build("glb", glb.substr(0, size)).ok()) << size;
  }
  for (size_t size = 0; size < text.size(); ++size) {
    EXPECT_FALSE(Build("gltf", text.substr(0, size), {{"m.bin", source.binary}}).ok()) << size;
  }
}

void CollectValues(Json& value, std::vector<Json*>& values) {
  values.push_back(&value);
  for (Json& item : value.items) CollectValues(item, values);
  for (JsonMember& member : value.members) CollectValues(member.value, values);
}

TEST(Gltf, AnyWrongValueGivesAnErrorOrAModelThatBuildsAgain) {
  Glb glb(Character().AsGlb());
  std::vector<Json*> values;
  CollectValues(glb.root, values);
  for (Json* value : values) {
    for (Json wrong : {Json(), Json(-1), Json(3), Json(0xFFFFFFFFU), Json("x"), Json::Object(),
                       Json::Array().Push(1)}) {
      std::swap(*value, wrong);
      const std::string json = WriteJson(glb.root);
      std::swap(*value, wrong);
      const Result<CompileOutput> output = Build("glb", PackGlb(json, glb.binary));
      if (!output.ok()) continue;
      ASSERT_EQ(ErrorOf(Build("glb", output->bytes)), "built") << json;
    }
  }
}

TEST(Gltf, RealModelsKeepTheirTriangles) {
  SKIP_WITHOUT_SHARED();
  std::vector<Bytes> outputs;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(SharedFolder() / "data")) {
    if (entry.path().extension() != ".glb") continue;
    SCOPED_TRACE(entry.path());
    const Bytes source = Slurp(entry.path());
    outputs.push_back(MustBuild("glb", source).bytes);
    ExpectSameModel(Glb(source), Glb(outputs.back()));
  }
  EXPECT_THAT(outputs, Not(IsEmpty()));
  EXPECT_EQ(ValidatorErrors(outputs), "");
}

TEST(ModelGolden, OutputChangesOnlyWithTheVersion) {
  const auto& versions = Models().info().versions;
  const Bytes obj =
      "mtllib m.mtl\nv 0 0 0\nv 1 0 0.1\nv 1 1 0\nv 0 1 0\nvt 0.2 0.3\nusemtl a\ns 1\n"
      "f 1/1 2/1 3/1 4/1\n";
  const Files files = {{"m.mtl", "newmtl a\nNs 30\nmap_Kd a.png\n"}, {"a.png", ""}};
  const Bytes outputs = MustBuild("glb", Character().AsGlb()).bytes +
                        MustBuild("glb", ShuffledGrid(8).AsGlb()).bytes +
                        MustBuild("obj", obj, files).bytes;
  EXPECT_EQ(versions.at("builder") + " " + Hash128(outputs).Hex(),
            "5 31ce2537c51a50c95410220f4e361d70")
      << "raise the builder's version, then pin both anew";
}

}  // namespace
}  // namespace databuild::testing
