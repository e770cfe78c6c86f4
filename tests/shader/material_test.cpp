#include <gmock/gmock.h>

#include "builders/material/material_builder.h"
#include "tests/shader/glsl_project.h"

namespace databuild::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

const std::string kWall = R"({"shaders": ["a.vert", "a.frag"], "defines": {"FOG": 1, "GAIN": 2.0},
"textures": {"normal": "n.png", "albedo": "wall.png"}})";

GlslBuild Material(const std::string& json) {
  const Files files = {{"m.material.json", json},
                       {"a.vert", "#version 450\nvoid main() { gl_Position = vec4(1); }"},
                       {"fog.glsl", "#ifndef GAIN\n#define GAIN 1.0\n#endif\n"},
                       {"a.frag", R"(#version 450
#include "fog.glsl"
layout(location = 0) out vec4 colour; layout(binding = 0) uniform sampler2D albedo, normal;
void main() {
#ifdef FOG
  colour = vec4(GAIN);
#endif
})"}};
  const auto builder = MakeMaterialBuilder();
  GlslBuild built = ScanAndSplit(*builder, files, "m.material.json");
  if (built.failed()) return built;
  for (const Part& part : built.parts) {
    built.job.files[0].links.push_back(
        {LinkKind::kPart, part.name, GuidOf(kShaderType, part.bytes)});
  }
  const auto output = builder->Compile(built.job);
  if (output.ok()) built.output = *output;
  if (!output.ok()) built.Report(output.error(), 0);
  return built;
}

GlslBuild WithDefines(const std::string& defines) {
  return Material(R"({"shaders": ["a.frag"], "defines": {)" + defines + "}}");
}

std::string Permutation(const std::string& defines) {
  return WithDefines(defines).parts.at(0).bytes;
}

TEST(Material, HoldsGuidsAndNoPaths) {
  GlslBuild built = Material(kWall);
  ASSERT_EQ(built.parts.size(), 2);
  for (const Part& part : built.parts) {
    EXPECT_TRUE(part.shared);
    EXPECT_EQ(part.type, "Shader");
    EXPECT_EQ(part.name, "a." + part.suffix);
    EXPECT_THAT(CompilePart(part, built).bytes, StartsWith("\x03\x02\x23\x07"));
  }
  EXPECT_EQ(built.log, "");
  const Guid frag = GuidOf(kShaderType, built.parts[0].bytes);
  const Guid vert = GuidOf(kShaderType, built.parts[1].bytes);
  const Guid albedo = GuidOf(kTextureType, "wall.png");
  const Guid normal = GuidOf(kTextureType, "n.png");
  // Golden: a change to this text needs a new builder version.
  EXPECT_EQ(MakeMaterialBuilder()->info().versions.at("builder"), "3");
  EXPECT_EQ(built.output.bytes, R"({"version":1,"shaders":{"frag":")" + frag.ToString() +
                                    R"(","vert":")" + vert.ToString() +
                                    R"("},"textures":{"albedo":")" + albedo.ToString() +
                                    R"(","normal":")" + normal.ToString() + R"("}})");
  EXPECT_EQ(built.output.references, (std::vector<Reference>{{frag, false, "frag"},
                                                             {vert, false, "vert"},
                                                             {albedo, false, "albedo"},
                                                             {normal, false, "normal"}}));
}

TEST(Material, OrderSpacingCommentsAndEncodingDoNotMatter) {
  const std::string other = R"(// A wall.
{ "$schema": "x", "textures": {"albedo": "wall.png", /* bumps */ "normal": "n.png",},
  "defines": {"GAIN": 2.0, "FOG": true}, "shaders": ["a.frag", "a.vert"] })";
  for (const Bytes& json : {other, "\xEF\xBB\xBF" + Crlf(other), Utf16(other)}) {
    EXPECT_EQ(Material(json).output.bytes, Material(kWall).output.bytes);
  }
}

TEST(Material, PermutationsAreEqualWhenTheirCodeIs) {
  const std::string fog = Permutation(R"("FOG": 1, "GAIN": "1.0+2.0")");
  EXPECT_EQ(Permutation(R"("UNUSED": -7, "GAIN": "1.0 + 2.0", "FOG": "")"), fog);
  EXPECT_NE(Permutation(R"("FOG": 1)"), fog);
  EXPECT_NE(Permutation(R"("FOG": 1)"), Permutation(""));
  EXPECT_EQ(Permutation(R"("FOG": false, "GAIN": 5)"), Permutation(""));
}

TEST(Material, AnErrorInAPermutationNamesTheShader) {
  GlslBuild built = WithDefines(R"("FOG": 1, "GAIN": "oops")");
  CompilePart(built.parts.at(0), built);
  EXPECT_THAT(built.log, StartsWith("a.frag:6:1: error[shader-compile]: 'oops'"));
}

TEST(Material, ScanListsShadersTexturesAndStage) {
  const auto scan = MakeMaterialBuilder()->Scan(
      {R"({"shaders": ["/s/A.FRAG"], "textures": {"a": "t.png"}, "$stage": "future"})"});
  ASSERT_TRUE(scan.ok());
  EXPECT_EQ(scan->stage, Environment::kFuture);
  EXPECT_EQ(scan->requests,
            (std::vector<Request>{
                {LinkKind::kInclude, "/s/A.FRAG", {1, 14}, IfMissing::kFail, "", "glsl"},
                {LinkKind::kReference, "t.png", {1, 46}, IfMissing::kFail, "Texture"}}));
}

TEST(Material, MistakesHaveAPlaceAndAFix) {
  for (const auto& [json, message] : std::vector<std::pair<std::string, std::string>>{
           {R"({"texture": {}})", ":1:2: error[material-key]: a material has no key 'texture'"},
           {R"({"texture": {}})", "did you mean 'textures'?"},
           {R"({"$stage": "shiping"})", "did you mean 'shipping'?"},
           {"[]", "expected an object, found an array"},
           {R"({"shaders": "a.frag"})", ":1:13: error[material-value]: expected an array"},
           {R"({"shaders": ["fog.glsl"]})", "'fog.glsl' is not a shader"},
           {R"({"shaders": ["a.frag", "b.frag"]})", "are both frag shaders"},
           {R"({"shaders": ["b.frag"]})", "'b.frag' was not found"},
           {R"({"textures": {"a": ""}})", "expected a path"},
           {R"({"defines": {"A": null}})", "[material-value]"}}) {
    EXPECT_THAT(Material(json).log, HasSubstr(message));
  }
  for (const char* define :
       {R"("": 1)", R"("2D": 1)", R"("A B": 1)", R"("GL_X": 1)", R"("__LINE__": 1)",
        R"("A": "1\n#define B")", R"("A": "1 /*")", R"("A": "1\\")", R"("A": "é")"}) {
    EXPECT_THAT(WithDefines(define).log, HasSubstr("error[material-define]")) << define;
  }
}

TEST(Material, EveryTruncationIsAnError) {
  for (size_t size = 0; size < kWall.size(); ++size) {
    EXPECT_TRUE(Material(kWall.substr(0, size)).failed()) << size;
  }
}

TEST(Material, RewriteChangesOnlyThePaths) {
  const auto text = [](const std::string& shader, const std::string& texture) {
    return Crlf("{ // \"t.png\"\n\"textures\": {\"t.png\": \"" + texture +
                "\"},\n\"shaders\": [\"a.vert\", \"" + shader + "\"]}");
  };
  const auto builder = MakeMaterialBuilder();
  const auto rewritten =
      builder->Rewrite({text("a.frag", "t.png")}, {{"a.frag", "x/b.frag"}, {"t.png", "\"q\".png"}});
  ASSERT_TRUE(rewritten.ok());
  EXPECT_EQ(*rewritten, text("x/b.frag", "\\\"q\\\".png"));
  const auto glsl = builder->Rewrite({"#include \"a\"", "frag", "glsl"}, {{"a", "b"}});
  ASSERT_TRUE(glsl.ok());
  EXPECT_EQ(*glsl, "#include \"b\"");
}

}  // namespace
}  // namespace databuild::testing
