#include "builders/material/material_builder.h"
#include "tests/shader/glsl_project.h"
#include "tests/shader/shader_files.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string CheckLog(Files shaders, const std::string& textures = "") {
  std::string paths;
  for (const auto& [path, text] : shaders) paths += '"' + path + "\",";
  shaders["m.material.json"] = "{\"shaders\": [" + paths + "],\n\"textures\": {" + textures + "}}";
  return ScanAndSplit(*MakeMaterialBuilder(), shaders, "m.material.json").log;
}

std::string VertexWriting(const std::string& outputs) {
  return "#version 450\n" + outputs + "\nvoid main() {}";
}

TEST(MaterialChecks, SlotsAreComparedWithTheShadersTextures) {
  const Files glsl = {{"a.frag", Frag(R"(layout(binding = 0) uniform sampler2D albedo;
layout(binding = 1) uniform sampler2D detail, spare;
layout(binding = 3) uniform sampler2DShadow shadow;
layout(set = 1, binding = 0) uniform sampler2D screen;)",
                                      "f(albedo, detail, shadow, screen)")}};
  const Files hlsl = {{"a.frag", R"(cbuffer C : register(b0) { float4 k; }
Texture2D<float4> albedo : register(t1); [[vk::binding(2)]] Texture2D detail;
Texture2D spare; Texture2D screen : register(t0, space1);
float4 main() : SV_Target { return f(albedo, detail, screen); })"}};
  for (const Files& files : {glsl, hlsl}) {
    EXPECT_EQ(CheckLog(files, R"("albedo": "a", "detail": "b")"), "");
    EXPECT_EQ(CheckLog(files, R"("albedo": "a", "detail": "b", "spare": "c")"), "");
    EXPECT_EQ(CheckLog(files, R"("albdo": "a", "detail": "b")"),
              "m.material.json:2:23: warning[material-slot]: no shader of this material has a "
              "texture named 'albdo'\n  fix: did you mean 'albedo'?\n");
    EXPECT_THAT(CheckLog(files, R"("albedo": "a")"),
                StartsWith("m.material.json:1:14: warning[material-slot]: 'a.frag' samples "
                           "'detail', which no slot fills"));
  }
  EXPECT_EQ(CheckLog({}, R"("any": "a")"), "");
}

TEST(MaterialChecks, InputsAreComparedWithTheOutputsBefore) {
  const std::string frag = Frag("layout(location = 1) in vec2 uv;", "uv, 0, 1");
  const std::string error =
      "a.frag:2:1: error[shader-interface]: vec2 'uv' is read from location 1";
  const std::string warning = "a.frag:2:1: warning[shader-interface]";
  for (const auto& [outputs, start] : std::vector<std::pair<std::string, std::string>>{
           {"layout(location = 1) out vec2 other;", ""},
           {"out vec4 first; out vec2 uv;", ""},
           {"layout(location = 0) out vec2 pair[2];", ""},
           {"layout(location = 0) out mat3x2 m;", ""},
           {"out gl_PerVertex { vec4 gl_Position; };\n"
            "layout(location = 0) out B { float f; vec2 uv; } b;",
            ""},
           {"const int L = 1; layout(location = L) out vec2 uv;", ""},
           {"", error + ", but 'a.vert' writes nothing there"},
           {"layout(location = 0) out vec2 uv;", error},
           {"layout(location = 1) out float uv;", error + ", but 'a.vert' writes float 'uv' there"},
           {"layout(location = 1) flat out ivec2 uv;", error},
           {"layout(location = 1) out vec3 uv;", warning},
           {"out vec2 uv; out vec2 other;", warning}}) {
    const std::string log = CheckLog({{"a.vert", VertexWriting(outputs)}, {"a.frag", frag}});
    EXPECT_EQ(start.empty() ? log : log.substr(0, start.size()), start) << outputs;
  }
}

TEST(MaterialChecks, OnlyAnInputThatTheOptimizerKeepsIsAnError) {
  for (const auto& [body, severity] : std::vector<std::pair<std::string, std::string>>{
           {"colour = vec4(1);", ""},
           {"vec4 v = tint; v *= 2; colour.xy = v.xy;", "error"},
           {"colour = Tinted();", "error"},
           {"vec4 v = tint; colour = vec4(1);", "warning"},
           {"colour = tint; colour = vec4(1);", "warning"},
           {"colour = vec4(1); if (false) { colour = tint; }", "warning"},
           {"colour = vec4(1); if (true) return; colour = tint;", "warning"},
           {"colour = false ? tint : vec4(1);", "warning"}}) {
    const std::string helper =
        body.find("Tinted") == std::string::npos ? "" : "vec4 Tinted() { return tint; }";
    const std::string frag =
        "#version 450\nlayout(location = 0) in vec4 tint; layout(location = 0) out vec4 colour;\n" +
        helper + "void main() {" + body + "}";
    const std::string log = CheckLog({{"a.vert", VertexWriting("")}, {"a.frag", frag}});
    EXPECT_EQ(log.empty() ? "" : log.substr(12, log.find('[') - 12), severity) << body;
    if (severity != "error") continue;
    EXPECT_EQ(BuildShader({{"a.frag", frag}}).output.facts.Int("inputs"), 1) << body;
  }
}

TEST(MaterialChecks, EachStageFollowsTheOneBeforeIt) {
  Files files = {{"a.vert", VertexWriting("layout(location = 0) out vec3 n;")},
                 {"a.geom", R"(#version 450
layout(points) in; layout(points, max_vertices = 1) out;
layout(location = 0) in vec3 n[]; layout(location = 4) out float f;
void main() { f = n[0].x; })"},
                 {"a.frag", Frag("layout(location = 4) in float f;", "f")}};
  EXPECT_EQ(CheckLog(files), "");
  files["a.vert"] = VertexWriting("");
  EXPECT_THAT(CheckLog(files), StartsWith("a.geom:3:1: error[shader-interface]"));
}

TEST(MaterialChecks, HlslIsPairedByOrderAndNotBySemantic) {
  const auto log = [](const std::string& inputs) {
    return CheckLog({{"a.vert.hlsl", R"(
struct O { float4 p : SV_Position; float3 n : NORMAL; float3 c : COLOR; };
O main() { return (O)0; })"},
                     {"a.frag.hlsl", "struct I { float4 p : SV_Position;\n" + inputs +
                                         "};\nfloat3 main(I i) : SV_Target { return i.c; }"}});
  };
  EXPECT_EQ(log("float3 normal : NORMAL0; float3 c : COLOR0;"), "");
  EXPECT_EQ(log("[[vk::location(1)]] float3 c : TEXCOORD;"), "");
  EXPECT_THAT(log("float3 c : COLOR;"), StartsWith("a.frag.hlsl:2:1: warning[shader-interface]"));
  EXPECT_THAT(log("float3 c : COLOR;"), HasSubstr("give it location 1"));
  EXPECT_THAT(log("[[vk::location(2)]] float3 c : COLOR;"), StartsWith("a.frag.hlsl:2:1: error"));
}

TEST(MaterialChecks, TakeEveryTruncationOfAShader) {
  const std::string glsl = Frag("layout(location = 0) in B { vec2 a[2], b; } v;", "v.b, 0, 1");
  const std::string hlsl =
      "struct I { [[vk::location(0)]] float a : A; }; Texture2D<float> t : register(t0, space1);"
      "float main(InputPatch<I, 3> i, out float o : O) : SV_Target { o = 1; return i[0].a; }";
  for (const std::string& text : {glsl, hlsl}) {
    for (size_t size = 0; size <= text.rfind('}'); ++size) {
      EXPECT_THAT(CheckLog({{"a.vert", VertexWriting("")}, {"a.frag", text.substr(0, size)}}),
                  ::testing::Not(HasSubstr("error[shader-interface]")));
    }
  }
}

TEST_F(ShaderFiles, ChecksFollowEditsAndRunNoCompiler) {
  Add("a.png", Png(1));
  Add("a.vert", VertexWriting("layout(location = 0) out vec3 uv;"));
  Add("in.glsl", "layout(location = 0) in vec2 uv;");
  Add("a.frag", Frag("#include \"in.glsl\"", "uv, 0, 1"));
  Add("m.material.json",
      "{\"shaders\": [\"a.vert\", \"a.frag\"],\n\"textures\": {\"t\": \"a.png\"}}");
  const Built first = Build();
  EXPECT_EQ(first.status, 0);
  EXPECT_EQ(first.Count("shaders_compiled"), 2);
  Add("in.glsl", "// Moved down.\nlayout(location = 0) in vec2 uv;");
  for (int build = 0; build < 2; ++build) {
    const Built built = Build();
    EXPECT_EQ(built.Count("shaders_compiled"), 0);
    EXPECT_THAT(built.Diagnostics(),
                ElementsAre("in.glsl:2 shader-interface", "m.material.json:2 material-slot"));
  }
  Add("a.vert", VertexWriting(""));
  EXPECT_THAT(Build().Diagnostics(), ::testing::Contains("in.glsl:2 shader-interface"));
  EXPECT_TRUE(Manifest()["m.material.json"]["failed"].boolean);
}

}  // namespace
}  // namespace databuild::testing
