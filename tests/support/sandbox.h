#pragma once
#include <filesystem>
#include <string>
#include <vector>

#include "core/bytes.h"

namespace databuild::testing {

std::filesystem::path SourceFolder();
std::filesystem::path BuildFolder();
/// `../shared`, beside the checkout. Tests that read it skip when it is absent.
std::filesystem::path SharedFolder();

Bytes Slurp(const std::filesystem::path& path);
std::string ShellQuote(std::string_view word);

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

/// A temporary folder, removed with this object, in which a test runs programs.
class Sandbox {
 public:
  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  const std::filesystem::path& root() const { return root_; }
  /// Paths are relative to the root. Folders are made as needed.
  void Write(const std::string& path, ByteView bytes) const;
  Bytes Read(const std::string& path) const { return Slurp(root_ / path); }
  bool Exists(const std::string& path) const { return std::filesystem::exists(root_ / path); }

  /// Runs a shell script in the root, with the built programs first on PATH.
  Outcome Shell(const std::string& script) const;
  Outcome Run(const std::vector<std::string>& words) const;

 private:
  std::filesystem::path holder_;
  std::filesystem::path root_;
};

}  // namespace databuild::testing

#define SKIP_WITHOUT_SHARED()                                         \
  if (!std::filesystem::exists(::databuild::testing::SharedFolder())) \
  GTEST_SKIP() << "../shared is absent"
