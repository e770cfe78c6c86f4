#include <gmock/gmock.h>

#include <random>
#include <set>

#include "core/text.h"
#include "tests/shader/glsl_project.h"
#include "tests/support/pinned.h"
#include "tests/support/sandbox.h"

namespace databuild::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

// Every space is a place where a comment may go.
const std::string kLight = R"(# pragma once
# define SQUARE( x ) ( ( x ) * ( x ) )
float light ( vec3 normal ) { return SQUARE ( normal . z ) + - - 0.25 ; }
)";
const std::string kSurface = R"( # version 450
# include "light.glsl"
# include <light.glsl>
layout ( binding = 2 ) uniform sampler2D albedo ;
layout ( location = 0 ) in vec3 normal ;
layout ( location = 0 ) out vec4 colour ;
void main ( ) {
  colour = texture ( albedo , normal . xy ) * light ( normal ) ;
}
)";
const Files kProject = {{"a.frag", kSurface}, {"light.glsl", kLight}};

GlslBuild Fragment(const std::string& text) { return BuildShader({{"a.frag", text}}); }

std::string Canonical(const Files& files) {
  const GlslBuild built = ScanAndSplit(*MakeShaderBuilder(), files, "a.frag");
  EXPECT_EQ(built.log, "");
  return built.parts.empty() ? "" : built.parts[0].bytes;
}

std::string ValidateAndDisassemble(const GlslBuild& built, const std::string& vulkan = "1.0") {
  const Sandbox sandbox;
  sandbox.Write("a.spv", built.output.bytes);
  const Outcome outcome =
      sandbox.Shell("spirv-val --target-env vulkan" + vulkan + " a.spv && spirv-dis a.spv");
  EXPECT_EQ(outcome.status, 0) << built.log << outcome.err;
  return outcome.out;
}

TEST(Shader, GivesValidOptimizedSpirvWithoutNames) {
  const GlslBuild built = BuildShader(kProject);
  EXPECT_EQ(built.log, "");
  const std::string assembly = ValidateAndDisassemble(built);
  EXPECT_THAT(assembly, HasSubstr("Binding 2"));
  for (const char* absent : {"OpName", "OpSource", "OpLine", "OpFunctionCall"}) {
    EXPECT_THAT(assembly, Not(HasSubstr(absent)));
  }
  EXPECT_EQ(built.output.facts.String("stage"), "frag");
  EXPECT_EQ(built.output.facts.String("spirv"), "1.0");
  const Part& part = built.parts.at(0);
  EXPECT_EQ(part.name + "|" + part.type + "|" + part.suffix, "|Shader|frag");
  EXPECT_EQ(part.origins.size() + 1, Split(part.bytes, '\n').size());
}

TEST(Shader, Golden) {
  const auto versions = MakeShaderBuilder()->info().versions;
  const GlslBuild built = BuildShader(kProject);
  EXPECT_THAT(versions.at("permutation") + " " + Hash128(built.parts.at(0).bytes).Hex(),
              IsPinned("1 1f8d45bd154004aafa832ed283326ebe", "1 72d6426887dc0a5557877da64ee54e68"));
  const GlslBuild hlsl = Fragment(
      "Texture2D t : register(t1); SamplerState s : register(s1);\n"
      "float4 main(float2 uv : TEXCOORD) : SV_Target { return t.Sample(s, uv); }");
  EXPECT_THAT(versions.at("builder") + " " + Hash128(hlsl.output.bytes).Hex(),
              IsPinned("3 d60542d5796fee7207fe2c199067944a", "3 85b71ac085b0498d8032e6866f842fea"));
  EXPECT_THAT(versions.at("builder") + " " + Hash128(built.output.bytes).Hex(),
              IsPinned("3 5a87ba29b9da83b6d9152ef826636773", "3 3518760534bd0dea80c1f229db49e8dd"));
}

TEST(Shader, CompilesEveryStage) {
  for (const auto& [stage, layout, model] : std::vector<std::array<std::string, 3>>{
           {"vert", "", "Vertex"},
           {"frag", "", "Fragment"},
           {"comp", "layout(local_size_x = 8) in;", "GLCompute"},
           {"geom", "layout(points) in; layout(points, max_vertices = 1) out;", "Geometry"},
           {"tesc", "layout(vertices = 3) out;", "TessellationControl"},
           {"tese", "layout(triangles) in;", "TessellationEvaluation"}}) {
    const std::string text = "#version 450\n" + layout + "void main() {}";
    EXPECT_THAT(ValidateAndDisassemble(BuildShader({{"a." + stage, text}}, "a." + stage)),
                HasSubstr("OpEntryPoint " + model));
  }
  EXPECT_THAT(BuildShader({{"a.txt", "#version 450"}}, "a.txt").log, HasSubstr("[shader-stage]"));
}

TEST(Shader, TargetsANewerVulkanOnlyWhenItMust) {
  const GlslBuild subgroup = Fragment(
      "#version 450\n#extension GL_KHR_shader_subgroup_basic : require\n"
      "void main() { if (subgroupElect()) discard; }");
  EXPECT_EQ(subgroup.output.facts.String("spirv"), "1.3");
  ValidateAndDisassemble(subgroup, "1.1");
  const GlslBuild rays = Fragment(
      "#version 460\n#extension GL_EXT_ray_query : require\n"
      "void main() { rayQueryEXT query; if (rayQueryProceedEXT(query)) discard; }");
  ValidateAndDisassemble(rays, "1.2");
}

std::string Decorate(std::string_view text, std::mt19937& random) {
  const std::vector<std::string> fillers = {
      " ",     "\t  ",          "/**/",         "/* \" #include \"no\"\n\n// */",
      " \\\n", "/* caf\xE9 */", " // a /* b\n", "\n\n"};
  std::string out;
  for (const std::string_view line : Split(text, '\n')) {
    // The last two end a line, so they cannot stand inside a directive.
    const size_t choices = fillers.size() - (line.find('#') == std::string::npos ? 0 : 2);
    for (const char c : line) out += c == ' ' ? fillers[random() % choices] : std::string(1, c);
    out += random() % 2 == 0 ? "\n" : " // goes on \\\n here\n\n";
  }
  return "// Licence\n/* text\n*/\n" + out;
}

TEST(Shader, CommentsAndSpacingAnywhereGiveTheSameText) {
  const std::string clean = Canonical(kProject);
  std::mt19937 random(1);
  for (int i = 0; i < 100; ++i) {
    const Files files = {{"a.frag", Decorate(kSurface, random)},
                         {"light.glsl", Decorate(kLight, random)}};
    ASSERT_EQ(Canonical(files), clean) << files.at("a.frag") << files.at("light.glsl");
  }
  EXPECT_EQ(Canonical({{"a.frag", "// ES\n\n#version 310 es\nvoid main(){int i=1;i+=-i;}"}}),
            Canonical({{"a.frag", "#version 310 es\nvoid main ( )\n{ int i = 1 ; i += - i ; }"}}));
}

TEST(Shader, ADotIsATokenUnlessItIsInANumber) {
  std::string text =
      Canonical({{"a.frag", "#version 450\na.b[0].c 1.f .5 2.e-3 1.0.xx 1..r 1 .st"}});
  std::ranges::replace(text, '\n', ' ');
  EXPECT_EQ(text, "#version 450 a . b [ 0 ] . c 1.f .5 2.e-3 1.0 . xx 1. . r 1 . st ");
}

TEST(Shader, EncodingsGiveTheSameText) {
  const std::string clean = Canonical(kProject);
  for (const auto& save : std::vector<std::function<Bytes(const std::string&)>>{
           Crlf, [](auto& text) { return "\xEF\xBB\xBF" + text; },
           [](auto& text) { return Utf16(Crlf("// \xE9\xFF\n" + text)); },
           [](auto& text) { return text.substr(0, text.size() - 1); }}) {
    EXPECT_EQ(Canonical({{"a.frag", save(kSurface)}, {"light.glsl", save(kLight)}}), clean);
  }
}

TEST(Shader, IncludesLeaveNoTrace) {
  EXPECT_EQ(Canonical({{"a.frag",
                        "#version 450\n#extension GL_GOOGLE_include_directive : require\n"
                        "#include \"sub\\b.glsl\"\n#line 70\nvoid main() {}"},
                       {"sub\\b.glsl", "#include \"empty.glsl\"\nfloat f;"},
                       {"empty.glsl", ""}}),
            Canonical({{"a.frag", "#version 450\nfloat f; void main() {}"}}));
}

TEST(Shader, KeepsStringsAndPragmas) {
  const GlslBuild built = BuildShader({{"a.vert", R"(#version 450
#extension GL_EXT_debug_printf : require
#pragma STDGL invariant(all)
void main() { debugPrintfEXT("a  b; // \" \\ %d\n", 1); gl_Position = vec4(1); })"}},
                                      "a.vert");
  const std::string assembly = ValidateAndDisassemble(built);
  EXPECT_THAT(assembly, HasSubstr("\"a  b; // \\\" \\\\ %d\n\""));
  EXPECT_THAT(assembly, HasSubstr("Invariant"));
}

TEST(Shader, ScanFindsIncludesOutsideComments) {
  const auto scan = MakeShaderBuilder()->Scan({R"(// #include "no"
/*
#include "no" */
#ifdef A
  #include <a//b.glsl>
#endif
/* é */ #include "c.glsl" // "no")"});
  ASSERT_TRUE(scan.ok());
  EXPECT_EQ(scan->requests,
            (std::vector<Request>{
                {LinkKind::kInclude, "a//b.glsl", {5, 12}, IfMissing::kIgnore, "", "glsl", true},
                {LinkKind::kInclude, "c.glsl", {7, 18}, IfMissing::kFail, "", "glsl", true}}));
}

TEST(Shader, AMissingIncludeMattersOnlyWhenReached) {
  EXPECT_EQ(Fragment("#version 450\n#if 0\n#include \"x\"\n#endif\nvoid main() {}").log, "");
  EXPECT_THAT(Fragment("#version 450\n#if 1\n#include \"x.glsl\"\n#endif\nvoid main() {}").log,
              ::testing::ContainsRegex("^a.frag:3:1: error.shader-include.*x.glsl"));
}

TEST(Shader, RefusesRunawayIncludes) {
  Files files = {{"a.frag", "#version 450\n#include \"0\"\n"}, {"40", ""}};
  for (int i = 0; i < 40; ++i) {
    const std::string line = "#include \"" + std::to_string(i + 1) + "\"\n";
    files[std::to_string(i)] = line + line;
  }
  EXPECT_THAT(BuildShader(files).log, HasSubstr("more than 10000 inclusions"));
  for (int i = 0; i < 70; ++i)
    files[std::to_string(i)] = "#include \"" + std::to_string(i + 1) + "\"\n";
  EXPECT_THAT(BuildShader(files).log, HasSubstr("more than 64 deep"));
}

TEST(Shader, ErrorsNameTheLineThatWasWritten) {
  for (const std::string version : {"150", "330", "450", "310 es"}) {
    const auto log = [&](const std::string& include, const std::string& body) {
      return BuildShader({{"a.frag", "/* 1\n2 */\n#version " + version +
                                         "\n#include \"b.glsl\"\n#line 99\n" + body},
                          {"b.glsl", "#define A \\\n 1\n#include \"c.glsl\"\n" + include},
                          {"c.glsl", "\n\n"}})
          .log;
    };
    SCOPED_TRACE(version);
    EXPECT_THAT(log("int f() { return 1 + /*\n*/\n oops; }", "void main() {}"),
                StartsWith("b.glsl:6:1: error[shader-compile]: 'oops' : undeclared identifier"));
    EXPECT_THAT(log("", "void main() {\n oops; }"), StartsWith("a.frag:7:1: error"));
    EXPECT_THAT(log("#error stop", ""), StartsWith("b.glsl:4:1: error"));
    EXPECT_THAT(log("", "#error stop"), StartsWith("a.frag:6:1: error"));
    EXPECT_THAT(Fragment("\n#version " + version + "\nvoid main() {\noops; }").log,
                StartsWith("a.frag:4:1: error"));
  }
  EXPECT_THAT(Fragment("#version 450\n  /* a").log, StartsWith("a.frag:2:3: error[shader-syntax]"));
  EXPECT_THAT(Fragment("#version 450\nint\xC2\xA0i;").log, StartsWith("a.frag:2:4: error"));
}

TEST(Shader, WarnsOnce) {
  const GlslBuild built = Fragment("#version 450\n#extension GL_NO_such : enable\nvoid main() {}");
  EXPECT_THAT(built.log, StartsWith("a.frag:2:1: warning[shader-warning]"));
  EXPECT_EQ(built.log.find("GL_NO_such"), built.log.rfind("GL_NO_such"));
}

TEST(Shader, OldOpenGlNamesTheRawRule) {
  for (const char* text : {
           "void main() { gl_FragColor = vec4(1); }",
           "#ifdef GL_ES\nprecision mediump float;\n#endif\nvoid main() {}",
           "#version 100\nvoid main() {}",
           "#version 120\nvoid main() {}",
           "#version 300 es\nvoid main() {}",
           "#version 330 compatibility\nvoid main() {}",
           "#version 330\nvoid main() { gl_FragColor = vec4(1); }",
           "#version 450\nvoid main() { gl_FragData[0] = vec4(1); }",
           "#version 450\nvarying vec2 uv; void main() {}",
           "#version 330\nuniform float time; void main() {}",
           "#version 150\nvoid main() { vec4 v = gl_TexCoord[0]; }",
           "#version 330\nuniform sampler2D s; void main() { texture2D(s, vec2(0)); }",
       }) {
    const std::string log = Fragment(text).log;
    EXPECT_THAT(log, HasSubstr("error[shader-opengl]")) << text;
    EXPECT_THAT(log, HasSubstr("type = \"Raw\"")) << text;
  }
  EXPECT_THAT(Fragment("#version 450\nvoid main() { oops; }").log, Not(HasSubstr("Raw")));
}

TEST(Shader, NumbersWhatHasNoLayoutInOrderOfDeclaration) {
  const auto shader = [](const std::vector<std::string>& layouts) {
    return Fragment(
        "#version 450\n" + layouts[0] + "in vec2 z;" + layouts[1] + "in vec2 unused;" + layouts[2] +
        "in vec2 a;" + layouts[0] + "out vec4 c;" + layouts[3] +
        "uniform sampler2D y; layout(binding = 0) uniform sampler2D x;" + layouts[4] +
        "uniform U { vec4 u; }; void main() { c = u * texture(x, a) + texture(y, z); }");
  };
  // Decorations are the same, though not in the same order.
  const auto lines = [](const GlslBuild& built) {
    const std::string assembly = ValidateAndDisassemble(built);
    const std::vector<std::string_view> pieces = Split(assembly, '\n');
    return std::multiset<std::string>(pieces.begin(), pieces.end());
  };
  const GlslBuild automatic = shader({"", "", "", "", ""});
  EXPECT_THAT(automatic.log, StartsWith("a.frag:2:1: warning[shader-layout]"));
  EXPECT_EQ(lines(automatic),
            lines(shader({"layout(location = 0)", "layout(location = 1)", "layout(location = 2)",
                          "layout(binding = 1)", "layout(binding = 2)"})));
  EXPECT_THAT(shader({"", "", "layout(location = 0)", "", ""}).log,
              HasSubstr("error[shader-layout]"));
}

TEST(Shader, EveryTruncationIsAnError) {
  for (size_t size = 0; size <= kSurface.rfind('}'); ++size) {
    EXPECT_TRUE(
        BuildShader({{"a.frag", kSurface.substr(0, size)}, {"light.glsl", kLight}}).failed())
        << size;
  }
}

TEST(Shader, RewriteChangesOnlyTheNames) {
  const auto text = [](const std::string& name) {
    return Utf16(Crlf("// \xE9 \"a.glsl\"\n#include \"" + name +
                      "\"\n#include <b.glsl>\n#include <" + name + ">\n"));
  };
  const auto rewritten =
      MakeShaderBuilder()->Rewrite({text("a.glsl")}, {{"a.glsl", "../x/y.glsl"}});
  ASSERT_TRUE(rewritten.ok());
  EXPECT_EQ(*rewritten, text("../x/y.glsl"));
  EXPECT_FALSE(MakeShaderBuilder()->Rewrite({text("a.glsl")}, {{"a.glsl", "\".glsl"}}).ok());
}

}  // namespace
}  // namespace databuild::testing
