// Against a server and a client that we did not write.
#include <fmt/core.h>

#include "tests/farm/servers.h"

namespace databuild::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(OtherEngines, BazelsWorkerRunsOurJobsAndHoldsOurResults) {
  SKIP_WITHOUT_SHARED();
  const TestProject project;
  if (project.Shell("unshare --net true").status != 0) GTEST_SKIP() << "the engine needs root";
  AddEveryKind(project);
  project.Write("run.sh", R"(set -e
databuild --compile all --distribute --publish --remote "$REMOTE_ENGINE" --json > distributed.json
rm -r .databuild
databuild --compiledpull --compile all --remote "$REMOTE_ENGINE" --json > pulled.json
databuild export out 2> export.txt
databuild farm status --remote "$REMOTE_ENGINE"
)");
  const Outcome ran =
      project.Run({(SharedFolder() / "tools/with-engine").string(), "sh", "run.sh"});
  ASSERT_EQ(ran.status, 0) << ran.err;
  EXPECT_THAT(ran.out, HasSubstr("serving; another engine"));
  const Json distributed = *ParseJson(project.Read("distributed.json"));
  const Json pulled = *ParseJson(project.Read("pulled.json"));
  EXPECT_GT(distributed["distributed"].AsInt(), 0) << ran.err;
  EXPECT_EQ(pulled["compiled"].AsInt(), 0);
  EXPECT_EQ(project.Read("export.txt"), "") << "nothing was compiled for it";
  for (const Json& report : {distributed, pulled}) {
    EXPECT_EQ(WriteJson(report["manifests"]), project.CleanBuild().Manifests());
  }
}

TEST(OtherEngines, BazelUsesTheWorkerAsItsCache) {
  const Worker worker;
  const Sandbox space;
  space.Write("WORKSPACE", "");
  space.Write("rules.bzl", R"(
def _make(ctx):
    file = ctx.actions.declare_file("big")
    folder = ctx.actions.declare_directory("folder")
    ctx.actions.run_shell(outputs = [file], command = "head -c 6000000 /dev/urandom > " + file.path)
    ctx.actions.run_shell(outputs = [folder], command = "mkdir -p {0}/deep; echo said; date +%N > {0}/deep/x".format(folder.path))
    return [DefaultInfo(files = depset([file, folder]))]
make = rule(_make)
)");
  space.Write("BUILD", "load(':rules.bzl', 'make')\nmake(name = 'a')\n");
  const std::string bazel = "bazel --batch --output_user_root=$PWD/../bazel ";
  const std::string build = bazel +
                            "build //:a --spawn_strategy=local --remote_cache=" + worker.url() +
                            " && cat bazel-bin/big bazel-bin/folder/deep/x | sha256sum";
  const Outcome first = space.Shell(build);
  ASSERT_EQ(first.status, 0) << first.err;
  EXPECT_THAT(first.err, Not(HasSubstr("cache hit")));
  const Outcome second = space.Shell(bazel + "clean && " + build);
  EXPECT_THAT(second.err, HasSubstr("2 remote cache hit"));
  EXPECT_EQ(second.out, first.out);
  space.Shell("chmod -R u+w ../bazel");
}

}  // namespace
}  // namespace databuild::testing
