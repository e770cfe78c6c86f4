// The ray-tracing, mesh and task stages, and the other formats that have their suffixes.
#include <fmt/core.h>

#include "core/digest.h"
#include "tests/shader/shader_files.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string kMeshShader = R"(/* A licence. */
#version 460
#extension GL_EXT_mesh_shader : require
layout(local_size_x = 4, local_size_y = 2) in;
layout(triangles, max_vertices = 3, max_primitives = 1) out;
void main() { SetMeshOutputsEXT(3, 1); })";
const Bytes kOgreMesh =
    Bytes("\x00\x10", 2) + "[MeshSerializer_v1.100]\n" + Bytes("\x00\x30\x06\x00\x00\x00", 6);

TEST_F(ShaderFiles, RayTracingMeshAndTaskStagesCompile) {
  const std::map<std::string, std::string> rays = {
      {"a.rgen", "RayGeneration"}, {"a.rchit", "ClosestHit"},  {"a.rmiss.glsl", "Miss"},
      {"a.rahit", "AnyHit"},       {"a.rint", "Intersection"}, {"a.rcall", "Callable"}};
  for (const auto& [path, model] : rays)
    Add(path, "#version 460\n#extension GL_EXT_ray_tracing : require\nvoid main() {}");
  Add("a.mesh", kMeshShader);
  Add("a.task",
      "#version 450\n#extension GL_EXT_mesh_shader : require\n"
      "void main() { EmitMeshTasksEXT(1, 1, 1); }");
  Add("a.material.json", R"({"shaders": ["a.task", "a.mesh"]})");
  ASSERT_THAT(Build().Diagnostics(), ElementsAre());
  const std::string flags = "--target-env vulkan1.2";
  for (const auto& [path, model] : rays)
    EXPECT_THAT(Validated(path, flags), HasSubstr("OpEntryPoint " + model));
  EXPECT_THAT(Validated("a.mesh", flags), HasSubstr("OpEntryPoint MeshEXT"));
  EXPECT_THAT(Validated("a.task", flags), HasSubstr("OpEntryPoint TaskEXT"));
  EXPECT_EQ(WriteJson(Reflection("a.mesh")["group_size"]), "[4, 2, 1]");
}

TEST_F(ShaderFiles, AMeshOrTaskIsAShaderOnlyWhileItHoldsOne) {
  Add("quest.task", "# version 2\ngoal = \"find the main hall\"\n");
  Add("empty.mesh", "");
  for (const Bytes& bytes : {kOgreMesh, kMeshShader, Bytes("version 1.00\n2\n"), kMeshShader}) {
    Add("a.mesh", bytes);
    const Built built = Build();
    ASSERT_THAT(built.Diagnostics(), ElementsAre());
    EXPECT_EQ(Manifest()["a.mesh"]["type"].text, bytes == kMeshShader ? "Shader" : "Raw");
    EXPECT_EQ(Cat("a.mesh") == bytes, bytes != kMeshShader);
    EXPECT_EQ(built.Manifests(), CleanBuild().Manifests());
  }
  EXPECT_EQ(Manifest()["quest.task"]["type"].text, "Raw");
  EXPECT_EQ(Manifest()["empty.mesh"]["type"].text, "Raw");
  Add("a.mesh", kMeshShader + "\n/* Cut off");
  EXPECT_THAT(Build(), FailsWith({"a.mesh:7 shader-syntax"}));
}

TEST_F(ShaderFiles, AnLfsPointerToAMeshIsTypedOnceItIsPulled) {
  for (const Bytes& bytes : {kMeshShader, kOgreMesh}) {
    const std::string path = bytes == kOgreMesh ? "ogre.mesh" : "shader.mesh";
    const std::string pointer =
        fmt::format("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize {}\n",
                    Sha256(bytes).Hex(), bytes.size());
    Add(path, pointer);
    EXPECT_THAT(Build(), FailsWith({path + ":1 lfs-pointer"}));
    Add(path, bytes);
    const Built pulled = Build();
    EXPECT_THAT(pulled.Diagnostics(), ElementsAre());
    EXPECT_EQ(Manifest()[path]["type"].text, bytes == kOgreMesh ? "Raw" : "Shader");
    EXPECT_EQ(pulled.Manifests(), CleanBuild().Manifests());

    // A pointer may fail, but never gives another manifest.
    Add(path, pointer);
    const Built again = Build();
    if (again.status == 0) {
      EXPECT_EQ(again.Manifests(), pulled.Manifests());
    } else {
      EXPECT_THAT(again, FailsWith({path + ":1 lfs-pointer"}));
    }
    Delete(path);
  }
}

}  // namespace
}  // namespace databuild::testing
