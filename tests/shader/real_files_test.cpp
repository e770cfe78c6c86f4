// Shaders as projects name and arrange them, through the real program.
#include <fmt/core.h>

#include "tests/shader/shader_files.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST_F(ShaderFiles, TheStageMayStandBeforeGlsl) {
  const std::vector<std::array<std::string, 3>> stages = {
      {"sky.vert.glsl", "", "Vertex"},
      {"Sky.v2.FRAG.glsl", "", "Fragment"},
      {"sky.comp.glsl", "layout(local_size_x = 8) in;", "GLCompute"},
      {"sky.geom.glsl", "layout(points) in; layout(points, max_vertices = 1) out;", "Geometry"},
      {"sky.tesc.glsl", "layout(vertices = 3) out;", "TessellationControl"},
      {"sky.tese.glsl", "layout(triangles) in;", "TessellationEvaluation"}};
  for (const auto& [path, layout, model] : stages)
    Add(path, "#version 450\n#include \"frag.glsl\"\n" + layout + "void main() {}");
  Add("frag.glsl", "float unused;");
  Add("sky.material.json", R"({"shaders": ["sky.vert.glsl", "Sky.v2.FRAG.glsl"]})");
  ASSERT_THAT(Build().Diagnostics(), ElementsAre());
  for (const auto& [path, layout, model] : stages)
    EXPECT_THAT(Validated(path), HasSubstr("OpEntryPoint " + model));
  EXPECT_THAT(Cat("sky.material.json"), ::testing::ContainsRegex(R"("frag":.*"vert":)"));

  Add("chunk.frag.glsl", "float unused;");
  EXPECT_THAT(Build().err, HasSubstr("name a file that is only included NAME.glsl"));
}

TEST_F(ShaderFiles, GuardedIncludesMayIncludeEachOther) {
  Add("plain.frag", Frag("const float kB = 0.5; const float kA = kB;", "kA"));
  Add("a.frag", Frag("#include \"a.glsl\"", "kA"));
  for (const std::string guard : {"#ifndef {0}\n#define {0}\n{1}\n#endif", "#pragma once\n{1}"}) {
    const auto add = [&](const char* path, const char* macro, const char* text) {
      Add(path, fmt::format(fmt::runtime(guard), macro, text));
    };
    add("a.glsl", "A", "#include \"lib/b.glsl\"\nconst float kA = kB;");
    add("lib/b.glsl", "B", "#include \"../a.glsl\"\nconst float kB = 0.5;");
    ASSERT_THAT(Build().Diagnostics(), ElementsAre());
    EXPECT_TRUE(Cat("a.frag") == Cat("plain.frag"));
    add("lib/b.glsl", "B", "#include \"../a.glsl\"\nconst float kB = 0.25;");
    EXPECT_EQ(Build().Manifests(), CleanBuild().Manifests());
    EXPECT_THAT(Validated("a.frag"), HasSubstr("0.25"));
  }
  Add("a.frag", Frag("#pragma once\n#include \"a.glsl\"", "kA"));
  Add("a.glsl", "#include \"a.frag\"\nconst float kA = 0.5;");
  Add("a.material.json", R"({"shaders": ["a.frag"]})");
  ASSERT_THAT(Build().Diagnostics(), ElementsAre());
  EXPECT_TRUE(Cat("a.frag") == Cat("plain.frag"));
}

TEST_F(ShaderFiles, EndlessInclusionIsAnErrorThatPrintsTheLoop) {
  Add("a.frag", Frag("#include \"a.glsl\"", "1"));
  Add("a.glsl", "#include \"b.glsl\"\n#include \"b.glsl\"");
  Add("b.glsl", "\n#include \"a.glsl\"");
  const Built built = Build();
  EXPECT_THAT(built, FailsWith({"b.glsl:2 shader-include"}));
  EXPECT_THAT(built.err, HasSubstr("these files include each other without end: b.glsl -> a.glsl "
                                   "-> b.glsl\n  fix: begin each with #pragma once"));
}

TEST_F(ShaderFiles, EachIsValidForTheOldestVulkanThatTakesIt) {
  struct Case {
    std::string extension;
    std::string code;
    std::string flags;
    std::string spirv;
  };
  const std::string output = "layout(binding = 0) buffer B { uint o; };";
  const std::string scalar = "layout(binding = 0, scalar) buffer B";
  const std::vector<Case> cases = {
      {"KHR_shader_subgroup_basic", output + "void main() { o = 1; }", "vulkan1.0", "1.0"},
      {"KHR_shader_subgroup_basic", output + "void main() { o = gl_SubgroupSize; }", "vulkan1.1",
       "1.3"},
      {"KHR_shader_subgroup_ballot", output + "void main() { o = gl_SubgroupEqMask.x; }",
       "vulkan1.1", "1.3"},
      {"KHR_shader_subgroup_ballot", output + "void main() { o = subgroupBroadcast(1, o); }",
       "vulkan1.2", "1.5"},
      {"EXT_shared_memory_block", output + "shared S { uint s; }; void main() { o = s; }",
       "vulkan1.2", "1.5"},
      {"EXT_scalar_block_layout", scalar + "{ float f; vec3 v; }; void main() { f = v.x; }",
       "vulkan1.1", "1.3"},
      {"EXT_scalar_block_layout", scalar + "{ vec3 v[2]; }; void main() { v[0] = v[1]; }",
       "vulkan1.0 --scalar-block-layout", "1.0"}};
  for (const Case& item : cases) {
    SCOPED_TRACE(item.code);
    Add("a.comp", "#version 450\n#extension GL_" + item.extension + " : require\n" + item.code);
    ASSERT_THAT(Build().Diagnostics(), ElementsAre());
    EXPECT_THAT(Validated("a.comp", "--target-env " + item.flags),
                HasSubstr("Version: " + item.spirv));
  }
}

}  // namespace
}  // namespace databuild::testing
