#pragma once
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "core/path.h"
#include "core/platform/file.h"
#include "core/platform/folder.h"
#include "core/platform/program.h"

namespace databuild::testing {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using namespace std::chrono_literals;

template <typename T>
std::string CauseOf(const T& result) {
  return result.ok() ? "ok" : result.error().cause;
}

/// Gives up after half a minute.
inline bool Eventually(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  for (; std::chrono::steady_clock::now() < deadline; std::this_thread::sleep_for(10ms)) {
    if (holds()) return true;
  }
  return false;
}

class Scratch : public ::testing::Test {
 protected:
  std::string At(std::string_view name) const { return JoinPath(root_, name); }
  void Put(std::string_view name, ByteView bytes) const {
    ASSERT_EQ(CauseOf(WriteFile(At(name), bytes, Durability::kLazy)), "ok");
  }
  std::string Get(std::string_view name) const {
    const Result<Bytes> bytes = ReadFile(At(name));
    return bytes.ok() ? *bytes : "absent";
  }

 private:
  const TemporaryFolder folder_ = *TemporaryFolder::Create();
  const std::string root_ = *RealPath(folder_.path());
};

}  // namespace databuild::testing
