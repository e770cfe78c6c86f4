#pragma once
#include "tests/support/test_project.h"

namespace databuild::testing {

class ShaderFiles : public ::testing::Test, public TestProject {
 protected:
  /// The disassembly, once spirv-val has passed it.
  std::string Validated(const std::string& path,
                        const std::string& flags = "--target-env vulkan1.0") const {
    Write("a.spv", Cat(path));
    const Outcome outcome = Shell("spirv-val " + flags + " a.spv && spirv-dis a.spv");
    EXPECT_EQ(outcome.status, 0) << path << outcome.err;
    return outcome.out;
  }

  Json Reflection(const std::string& path) const {
    const Result<Json> json = ParseJson(Cat(path, "--as-json"));
    EXPECT_TRUE(json.ok()) << path;
    return json.ok() ? *json : Json();
  }
};

}  // namespace databuild::testing
