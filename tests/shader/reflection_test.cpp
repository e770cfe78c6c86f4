#include <fmt/core.h>

#include "formats/shader_reflection.h"
#include "tests/shader/glsl_project.h"
#include "tests/shader/shader_files.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

const std::string kReflected = R"(#version 450
layout(set = 1, binding = 2) uniform samplerCube skies[3];
layout(binding = 5) uniform sampler2D unused_map;
layout(binding = 1) uniform Scene { mat4 view; vec3 lights[2]; } scene;
layout(push_constant) uniform Push { layout(offset = 16) uint index; } push;
layout(constant_id = 7) const float GAIN = 1.0;
layout(location = 3) in vec3 normal;
layout(location = 0) out vec4 colour;
vec4 helper_function() { vec4 local_value = texture(skies[1], normal); return local_value; }
void main() { colour = scene.view * helper_function() * scene.lights[push.index].x * GAIN; })";

TEST_F(ShaderFiles, ReflectionShipsInTheModuleWithoutDebugNames) {
  Add("a.frag", kReflected);
  ASSERT_THAT(Build().Diagnostics(), ElementsAre());
  const std::string expected = WriteJson(*ParseJson(
      R"({"version":1,"stage":"frag","bindings":[)"
      R"({"name":"scene","set":0,"binding":1,"type":"uniform_buffer","count":1,"size":96,)"
      R"("members":[{"name":"view","type":"float4x4","offset":0,"matrix_stride":16},)"
      R"({"name":"lights","type":"float3","array":[2],"offset":64,"stride":16}]},)"
      R"({"name":"skies","set":1,"binding":2,"type":"combined_image_sampler","count":3,)"
      R"("dimension":"cube"}],"inputs":[{"name":"normal","location":3,"type":"float3"}],)"
      R"("outputs":[{"name":"colour","location":0,"type":"float4"}],)"
      R"("push_constants":{"name":"push","size":20,)"
      R"("members":[{"name":"index","type":"uint","offset":16}]},)"
      R"("constants":[{"name":"GAIN","id":7,"type":"float"}]})"));
  EXPECT_EQ(WriteJson(Reflection("a.frag")), expected);
  EXPECT_THAT(Cat("a.frag"), HasSubstr("DataBuild.reflection:" + expected));
  EXPECT_THAT(Validated("a.frag"), Not(HasSubstr("OpName")));
  for (const char* name : {"helper_function", "local_value", "unused_map", "Scene"})
    EXPECT_THAT(Cat("a.frag"), Not(HasSubstr(name)));
}

TEST(Reflection, GivesFacts) {
  const Settings facts = BuildShader({{"a.frag", kReflected}}).output.facts;
  EXPECT_EQ(facts.String("language"), "glsl");
  EXPECT_EQ(facts.Int("bindings"), 2);
  EXPECT_EQ(facts.Int("textures"), 3);
  EXPECT_EQ(facts.Int("inputs"), 1);
  EXPECT_EQ(facts.Int("outputs"), 1);
  EXPECT_EQ(facts.Int("push_constant_bytes"), 20);
  const GlslBuild hlsl =
      BuildShader({{"a.comp", "[numthreads(8, 4, 2)] void main() {}"}}, "a.comp");
  EXPECT_EQ(hlsl.output.facts.String("language"), "hlsl");
  EXPECT_EQ(hlsl.output.facts.Int("group_threads"), 64);
}

TEST_F(ShaderFiles, ALongReflectionTakesSeveralStrings) {
  std::string members;
  for (int i = 0; i < 3000; ++i) members += fmt::format("uint member_{};", i);
  Add("a.comp", "#version 450\nlayout(local_size_x_id = 3) in; layout(binding = 0) buffer B {" +
                    members + "}; void main() { member_0 = gl_WorkGroupSize.x; }");
  const Json reflection = Reflection("a.comp");
  EXPECT_EQ(reflection["bindings"].items.at(0)["members"].items.at(2999)["offset"].AsInt(), 11996);
  EXPECT_EQ(WriteJson(reflection["group_size_ids"]), "[3, null, null]");
  const std::string assembly = Validated("a.comp");
  EXPECT_NE(assembly.find("OpString"), assembly.rfind("OpString"));
}

TEST_F(ShaderFiles, ReflectionStopsAtAnAddress) {
  Add("a.comp", R"(#version 450
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; int value; };
layout(push_constant) uniform P { Node heads[2]; };
void main() { heads[1].next.value = 1; })");
  EXPECT_EQ(WriteJson(Reflection("a.comp")["push_constants"]["members"]),
            R"([{"name": "heads", "type": "address", "array": [2], "offset": 0, "stride": 8}])");
}

TEST(Reflection, ACutModuleGivesAllOfItOrNone) {
  const Bytes module = BuildShader({{"a.frag", kReflected}}).output.bytes;
  const std::optional<std::string> whole = FindReflection(module);
  ASSERT_TRUE(whole);
  for (size_t size = 0; size < module.size(); ++size)
    EXPECT_EQ(FindReflection(module.substr(0, size)).value_or(*whole), *whole) << size;
}

}  // namespace
}  // namespace databuild::testing
