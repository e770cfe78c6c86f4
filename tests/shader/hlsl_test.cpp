#include "tests/shader/glsl_project.h"
#include "tests/shader/shader_files.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string PixelShader(const std::string& preamble, const std::string& value) {
  return preamble + "\nfloat4 main() : SV_Target { return " + value + "; }\n";
}

TEST_F(ShaderFiles, HlslIsKnownBySuffixContentOrSetting) {
  Add("tint.hlsli", "#pragma once\n#ifndef TINT\n#define TINT 0.5\n#endif");
  Add("body.hlsl", PixelShader("#include \"tint.hlsli\"", "TINT"));
  Add("a.frag.hlsl", "#include \"body.hlsl\"");
  Add("b.frag", Utf16(Crlf("// No #version here.\n#include \"body.hlsl\"")));
  Add("c.vert", "void main() {}");
  Add("m.material.json", R"({"shaders": ["b.frag"], "defines": {"TINT": 0.25}})");
  EXPECT_THAT(Build(), FailsWith({"c.vert:1 shader-opengl"}));
  Add("c.vert.meta", "shader.language = \"hlsl\"");
  ASSERT_THAT(Build().Diagnostics(), ElementsAre());
  EXPECT_THAT(Validated("c.vert"), HasSubstr("OpEntryPoint Vertex"));
  EXPECT_THAT(Validated("a.frag.hlsl"), HasSubstr("0.5"));
  EXPECT_TRUE(Cat("b.frag") == Cat("a.frag.hlsl"));
  const Json material = *ParseJson(Cat("m.material.json"));
  EXPECT_THAT(Validated(material["shaders"]["frag"].text), HasSubstr("0.25"));
  EXPECT_FALSE(Manifest().contains("body.hlsl"));
  EXPECT_FALSE(Manifest().contains("tint.hlsli"));

  Add("body.hlsl", PixelShader("/* New. */\n#include \"tint.hlsli\"", "TINT"));
  EXPECT_EQ(Build().Count("shaders_compiled"), 0);
  Add("body.hlsl", PixelShader("#include \"tint.hlsli\"", "TINT / 4"));
  EXPECT_EQ(Build().Count("shaders_compiled"), 2);
}

TEST(Hlsl, GlslThatDefinesHlslsTypesStaysGlsl) {
  EXPECT_THAT(
      BuildShader({{"a.frag", "#define float4 vec4\nvoid main() { gl_FragColor = float4(1); }"}})
          .log,
      HasSubstr("[shader-opengl]"));
}

TEST(Hlsl, ErrorsAreTrueAndAtTheLineThatWasWritten) {
  for (const auto& [text, start] : std::vector<std::pair<std::string, std::string>>{
           {"oops", "a.frag.hlsl:1:1: error[shader-compile]"},
           {PixelShader("/*\n*/", "oops"), "a.frag.hlsl:3:1: error[shader-compile]: 'oops'"},
           {PixelShader("#include \"ok.hlsli\"\n", "oops"), "a.frag.hlsl:3:1: error"},
           {PixelShader("\n#include \"bad.hlsli\"", "1"), "bad.hlsli:3:1: error"},
           {"\n\n#error stop", "a.frag.hlsl:3:1: error"},
           {PixelShader("\n#version 450", "1"), "a.frag.hlsl:2:1: error[shader-syntax]"},
           {"float4 PSMain() : SV_Target { return 1; }",
            "a.frag.hlsl:1:1: error[shader-compile]: the shader has no main()"},
           {"float4 main(\nuint view : SV_ViewID) : SV_Target { return view; }",
            "a.frag.hlsl:2:1: error[shader-compile]: glslang has no system value SV_ViewID"},
           {PixelShader("struct S { [[vk::offset(8)]] float f; };\nStructuredBuffer<S> s;",
                        "s[0].f"),
            "a.frag.hlsl:2:1: error[shader-compile]: glslang has no vk::offset"}}) {
    const std::string log = BuildShader({{"a.frag.hlsl", text},
                                         {"ok.hlsli", "\n\n\nstatic float f;"},
                                         {"bad.hlsli", "\n\nfloat f() { return oops; }"}},
                                        "a.frag.hlsl")
                                .log;
    EXPECT_THAT(log, StartsWith(start));
    EXPECT_EQ(log.find("error["), log.rfind("error[")) << log;
    EXPECT_EQ(log.find("OpenGL"), std::string::npos) << log;
  }
  EXPECT_THAT(BuildShader({{"a.rmiss", "void main(inout float4 c) {}"}}, "a.rmiss").log,
              HasSubstr("glslang compiles no HLSL for the rmiss stage"));
}

TEST_F(ShaderFiles, HlslsVulkanAttributesMeanWhatTheyDoToDxc) {
  const std::string type = "struct P { [[vk::offset(12)]] float a; float4 b; }";
  for (const std::string& push :
       {type + "; [[vk::push_constant]] P p;", type + "; [[vk::push_constant]] const P p;",
        type + "; [[vk::push_constant]] ConstantBuffer<P> p;",
        "[[vk::push_constant]] " + type + " p;"}) {
    SCOPED_TRACE(push);
    Add("a.frag", PixelShader(push, "p.a * p.b + 1.xxxx"));
    ASSERT_THAT(Build().Diagnostics(), ElementsAre());
    const std::string assembly = Validated("a.frag");
    EXPECT_THAT(assembly, HasSubstr("OpTypePointer PushConstant"));
    EXPECT_THAT(assembly, HasSubstr("0 Offset 12"));
    EXPECT_EQ(WriteJson(Reflection("a.frag")["push_constants"]),
              WriteJson(*ParseJson(
                  R"({"name":"p","size":32,"members":[{"name":"a","type":"float","offset":12},)"
                  R"({"name":"b","type":"float4","offset":16}]})")));
  }
}

TEST_F(ShaderFiles, HlslBindingsThatAreMissingOrSharedWarn) {
  const std::string value = "t.Sample(s, k.xy)";
  const auto resources = [](const std::string& block, const std::string& texture) {
    return "cbuffer C" + block + " { float4 k; } Texture2D t" + texture +
           "; SamplerState s : register(s1);";
  };
  Add("a.frag", PixelShader(resources(" : register(b0)", " : register(t1)"), value));
  EXPECT_THAT(Build().Diagnostics(), ElementsAre());
  Add("a.frag", PixelShader(resources(" : register(b0)", " : register(t0)"), value));
  EXPECT_THAT(Build().err, HasSubstr("'C' and 't' both have binding 0 of set 0"));
  Add("a.frag", PixelShader(resources("", ""), value));
  EXPECT_THAT(Build().Diagnostics(), ElementsAre("a.frag:1 shader-layout"));
  EXPECT_THAT(Validated("a.frag"), HasSubstr("Binding 2"));
  Add("a.frag", PixelShader("float4 alone;", "alone"));
  EXPECT_THAT(Build().Diagnostics(), ElementsAre("a.frag:1 shader-layout"));
}

}  // namespace
}  // namespace databuild::testing
