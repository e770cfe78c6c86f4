#include "tests/farm/servers.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <thread>

#include "core/text.h"

namespace databuild::testing {

Server::~Server() { Stop(SIGKILL); }

void Server::Start(const std::string& command) {
  Write("log", "");
  const std::string script =
      fmt::format("cd {} && PATH={}:$PATH && exec {} >log 2>&1", ShellQuote(root().string()),
                  ShellQuote((BuildFolder() / "bin").string()), command);
  id_ = fork();
  if (id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
    _exit(127);
  }
  constexpr std::string_view kMark = "Listening on ";
  while (Read("log").find(kMark) == std::string::npos || !Read("log").ends_with('\n')) {
    if (waitpid(id_, nullptr, WNOHANG) != 0) {
      id_ = 0;
      throw std::runtime_error(command + " did not start: " + Read("log"));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  const std::string log = Read("log");
  url_ = Split(std::string_view(log).substr(log.find(kMark) + kMark.size()), '\n')[0];
}

int Server::Stop(int signal) {
  if (id_ == 0) return -1;
  kill(id_, signal);
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void Worker::Launch(const std::string& flags) {
  Start("databuild-worker --listen 127.0.0.1:0 --store store " + flags);
}

int64_t Worker::Count(std::string_view name) const {
  const Result<Json> status = ParseJson(Shell("databuild farm status --json" + Flag()).out);
  return status.ok() ? (*status)["servers"].items.at(0)[name].AsInt().value_or(-1) : -1;
}

std::string Worker::BlobPath(const std::string& digest) const {
  return fmt::format("store/cas/{:.2}/{}", digest, digest);
}

Proxy::Proxy(const Server& behind, const std::string& fault) {
  Start(fmt::format("/usr/bin/python3 -B {} {} {}",
                    ShellQuote((SourceFolder() / "tests/farm/faulty_proxy.py").string()),
                    behind.url().substr(behind.url().rfind(':') + 1), fault));
}

void AddEveryKind(const TestProject& project) {
  for (uint32_t seed = 0; seed < 6; ++seed) project.Add(fmt::format("{}.png", seed), Png(seed, 16));
  project.Add("fog.glsl", "const float kFog = 0.5;\n");
  project.Add("water.frag", Frag("#include \"fog.glsl\"", "kFog"));
  project.Add("tint.frag", Frag("#ifndef TINT\n#define TINT 1.0\n#endif", "TINT"));
  project.Add(
      "red.material.json",
      R"({"shaders": ["tint.frag"], "defines": {"TINT": 0.25}, "textures": {"a": "0.png"}})");
  project.Add("hero.bin", TriangleBuffer(1));
  project.Add("hero.gltf", Gltf("hero.bin", DataUri(Png(99))));
  project.Add("step.wav", Wav(1));
  std::mt19937 random(7);
  Bytes movie(5 << 20, '\0');
  for (char& byte : movie) byte = static_cast<char>(random());
  project.Add("movie.dat", movie);
  project.Add("empty.txt", "");
}

std::vector<std::string> Codes(const Built& built) {
  std::vector<std::string> codes;
  for (const Json& found : built.report["diagnostics"].items) codes.push_back(found["code"].text);
  return codes;
}

}  // namespace databuild::testing
