#pragma once
#include <databuild_client.h>
#include <fmt/core.h>

#include <deque>
#include <functional>

#include "tests/support/server.h"
#include "tests/support/test_project.h"

namespace databuild::testing {

/// A copy of a databuild_result.
struct Got {
  uint64_t load = 0;
  databuild_status status = DATABUILD_OK;
  std::string error;
  bool reloaded = false;
  std::string manifest;
  /// These three are by path.
  std::map<std::string, Bytes> assets;
  std::map<std::string, uint64_t> guids;
  std::map<std::string, std::vector<uint64_t>> references;

  std::vector<std::string> Paths() const;
};

/// A client, through the C API. It throws where a test could not go on.
class Game {
 public:
  explicit Game(const std::string& source, const std::string& archive = "",
                databuild_options options = {});
  Game(const Game&) = delete;
  Game& operator=(const Game&) = delete;
  ~Game() { databuild_close(client_); }

  databuild_client* client() const { return client_; }
  databuild_counters Counters() const { return databuild_get_counters(client_); }

  uint64_t Start(databuild_request request);
  /// The next result, of any load.
  Got Next();
  Got Load(const databuild_request& request);
  Got Load(const char* path) { return Load({.path = path}); }
  /// "name presence" for each.
  std::vector<std::string> Packages() const;

 private:
  databuild_client* client_ = nullptr;
  std::deque<Got> results_;
};

/// Throws after two minutes.
void WaitUntil(const std::function<bool()>& done);

/// A project with a sword and its icon in the package `arms`, and a spare texture in `extra`.
class Played : public ::testing::Test, public TestProject {
 protected:
  Played();

  void SetPower(int power) const;
  /// Replaces the file in one step, as editors do.
  void Save(const std::string& path, ByteView bytes) const;
  /// On the same port each time. Returns the URL.
  std::string Serve(const std::string& command = "serve");
  Json Ask(const std::string& path) const;
  /// What a build of a copy with no state gives.
  Bytes Fresh(const std::string& path) const;
  std::string In(const std::string& path) const { return root() / path; }

  const ReservedPort port_;
  Server server_;
};

}  // namespace databuild::testing
