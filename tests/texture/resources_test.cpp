// Large textures, scaled down: the memory that they take, and the threads that they use.
#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <ctime>
#include <fstream>
#include <mutex>

#include "builders/texture/compress.h"
#include "builders/texture/mips.h"
#include "builders/texture/parallel.h"
#include "tests/texture/fixture.h"

namespace databuild::testing {
namespace {

constexpr uint64_t kMebibyte = 1 << 20;
// The engine and one builder process, with no job: no estimate covers these.
constexpr uint64_t kIdleProcesses = 40 * kMebibyte;

class TextureResources : public TextureTest {
 protected:
  /// Runs a script with all of the full-size benchmark's module.
  std::string Benchmark(const std::string& script) const {
    return Python(
        fmt::format("import sys\nsys.path.append('{}')\nfrom benchmarks.textures import *\n{}",
                    SourceFolder().string(), script));
  }

  /// Fills `assets/`, and returns the first.
  Bytes MakePictures(int side, int count) const {
    box_.Write("assets/0.png", "");
    Benchmark(
        fmt::format("picture = Picture({})\nfor i in range({}): "
                    "picture.save_another(Path(f'assets/{{i}}.png'))",
                    side, count));
    return box_.Read("assets/0.png");
  }

  uint64_t Estimate(ByteView file, const std::string& family) const {
    return builder_->Estimate(file, file.size(), {Values{{"texture", family}}}).memory_bytes;
  }

  /// The summed memory of a cold build's processes. Sampling can only make it too low.
  uint64_t PeakOfBuild(const std::string& family, const std::string& rule, int count,
                       uint64_t budget) const {
    box_.Write("databuild.toml",
               fmt::format("[project]\nassets = 'assets'\n[build]\nmemory_mib = {}\n"
                           "[targets.only]\ntexture = '{}'\n"
                           "[[rule]]\nmatch = '**'\ntexture.quality = 'fast'\n{}\n",
                           budget / kMebibyte, family, rule));
    return kMebibyte * std::stoull(Benchmark(fmt::format(
                           "command = 'databuild --sourcepull --compile all --json -j2'.split()\n"
                           "print(int(watch_build(command, Path(), {}).peak_mebibytes))",
                           count)));
  }
};

int64_t CpuNanoseconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

TEST_F(TextureResources, TheEstimateBoundsEveryFormatsPeak) {
  const Bytes file = MakePictures(3072, 1);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"rgba", ""},
      {"rgba", "texture.max_size = 3071"},
      {"bc", ""},
      {"bc", "texture.format = 'bc7'"},
      {"bc", "texture.compress = false"},
      {"astc", "texture.astc_block = '12x12'"}};
  for (const auto& [family, rule] : cases) {
    const uint64_t peak = PeakOfBuild(family, rule, 1, 4096 * kMebibyte);
    EXPECT_LE(peak, Estimate(file, family) + kIdleProcesses) << family << " " << rule;
    EXPECT_GT(peak, 3072 * 3072 * 4) << "the builder's process was not seen";
  }
}

TEST_F(TextureResources, ManyStayWithinTheBudget) {
  const uint64_t budget = Estimate(MakePictures(3072, 6), "rgba") * 3 / 2;
  EXPECT_LE(PeakOfBuild("rgba", "", 6, budget), budget);
}

TEST_F(TextureResources, OtherThreadsShareTheWork) {
  const Bytes file = MakePictures(2048, 1);
  const auto share_of_others = [&](const char* family, const Values& values, uint32_t threads) {
    const int64_t all_before = CpuNanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    const int64_t own_before = CpuNanoseconds(CLOCK_THREAD_CPUTIME_ID);
    Build(file, family, values, threads);
    const int64_t own = CpuNanoseconds(CLOCK_THREAD_CPUTIME_ID) - own_before;
    const int64_t all = CpuNanoseconds(CLOCK_PROCESS_CPUTIME_ID) - all_before;
    return static_cast<double>(all - own) / static_cast<double>(all);
  };
  // With rgba, only the mips can be shared; with no mips, only the blocks.
  EXPECT_LT(share_of_others("rgba", {}, 1), 0.01);
  EXPECT_GT(share_of_others("rgba", {}, 8), 0.01);
  EXPECT_GT(share_of_others("bc", {{"format", "bc7"}, {"mips", false}}, 8), 0.2);
}

TEST(AppendLevels, KeepsALargeImageInItsOwnMemory) {
  using namespace texture;
  Image image = Image::Blank({1024, 600});
  image.pixels.front() = 'a';
  const void* const memory = image.pixels.data();
  std::vector<Image> levels = MakeLevels(std::move(image), {1024, 600}, {}, true, 1);
  Bytes expected = "head";
  for (size_t i = levels.size(); i-- > 0;) expected += levels[i].pixels;
  Bytes out = "head";
  ASSERT_TRUE(AppendLevels(std::move(levels), {}, {}, 1, out).ok());
  EXPECT_EQ(static_cast<const void*>(out.data()), memory);
  EXPECT_TRUE(out == expected);
}

TEST(InParallel, RunsEachPieceOnceWithAllThreadsAtWork) {
  constexpr size_t kThreads = 4;
  std::mutex mutex;
  std::condition_variable arrived;
  std::vector<size_t> started;
  texture::InParallel(9, kThreads, [&](size_t piece) {
    std::unique_lock lock(mutex);
    started.push_back(piece);
    arrived.notify_all();
    EXPECT_TRUE(arrived.wait_for(lock, std::chrono::minutes(1),
                                 [&] { return started.size() >= kThreads; }));
  });
  std::ranges::sort(started);
  EXPECT_EQ(started, (std::vector<size_t>{0, 1, 2, 3, 4, 5, 6, 7, 8}));
}

}  // namespace
}  // namespace databuild::testing
