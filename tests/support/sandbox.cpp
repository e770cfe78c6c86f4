#include "tests/support/sandbox.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace databuild::testing {

namespace fs = std::filesystem;

fs::path SourceFolder() { return DATABUILD_SOURCE_DIR; }
fs::path BuildFolder() { return DATABUILD_BINARY_DIR; }
fs::path SharedFolder() { return SourceFolder().parent_path() / "shared"; }

Bytes Slurp(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

std::string ShellQuote(std::string_view word) {
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

Sandbox::Sandbox() {
  std::string pattern = (fs::temp_directory_path() / "databuild-test-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  holder_ = pattern;
  root_ = holder_ / "root";
  fs::create_directory(root_);
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  fs::remove_all(holder_, ignored);
}

void Sandbox::Write(const std::string& path, ByteView bytes) const {
  fs::create_directories((root_ / path).parent_path());
  std::ofstream file(root_ / path, std::ios::binary);
  if (!(file << bytes << std::flush)) throw std::runtime_error("cannot write " + path);
}

Outcome Sandbox::Shell(const std::string& script) const {
  // Under a CI service's pull request, no test could publish.
  const std::string command = fmt::format(
      "unset GITHUB_ACTIONS GITLAB_CI JENKINS_URL JENKINS_HOME; "
      "cd {} && PATH=${{DATABUILD_STAND_INS:-{}}}:$PATH && ({}\n) </dev/null >{} 2>{}",
      ShellQuote(root_.string()), ShellQuote((BuildFolder() / "bin").string()), script,
      ShellQuote((holder_ / "out").string()), ShellQuote((holder_ / "err").string()));
  const int status = std::system(command.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), Slurp(holder_ / "out"),
          Slurp(holder_ / "err")};
}

Outcome Sandbox::Run(const std::vector<std::string>& words) const {
  std::string script;
  for (const std::string& word : words) script += ShellQuote(word) + " ";
  return Shell(script);
}

}  // namespace databuild::testing
