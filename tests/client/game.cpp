#include "tests/client/game.h"

#include <thread>

#include "core/digest.h"

namespace databuild::testing {
namespace {

constexpr std::chrono::milliseconds kPatience = std::chrono::minutes(2);

void Keep(const databuild_result* result, void* results) {
  Got got{result->load, result->status, result->error, result->reloaded != 0, result->manifest};
  for (size_t i = 0; i < result->asset_count; ++i) {
    const databuild_asset& asset = result->assets[i];
    got.assets[asset.path].assign(static_cast<const char*>(asset.data), asset.size);
    got.guids[asset.path] = asset.guid;
    got.references[asset.path].assign(asset.references, asset.references + asset.reference_count);
    EXPECT_EQ(Sha256(got.assets[asset.path]).Hex(), asset.digest);
  }
  static_cast<std::deque<Got>*>(results)->push_back(std::move(got));
}

}  // namespace

std::vector<std::string> Got::Paths() const {
  std::vector<std::string> paths;
  paths.reserve(assets.size());
  for (const auto& [path, bytes] : assets) paths.push_back(path);
  return paths;
}

Game::Game(const std::string& source, const std::string& archive, databuild_options options) {
  options.source = source.c_str();
  options.archive = archive.c_str();
  if (options.timeout_ms == 0) options.timeout_ms = static_cast<int>(kPatience.count());
  if (databuild_open(&options, &client_) != DATABUILD_OK)
    throw std::runtime_error(databuild_last_error());
}

uint64_t Game::Start(databuild_request request) {
  request.callback = Keep;
  request.user = &results_;
  return databuild_load(client_, &request);
}

Got Game::Next() {
  if (results_.empty() && databuild_poll(client_, static_cast<int>(kPatience.count())) == 0)
    throw std::runtime_error("no result came");
  Got got = std::move(results_.front());
  results_.pop_front();
  return got;
}

Got Game::Load(const databuild_request& request) {
  const uint64_t load = Start(request);
  if (load == 0) throw std::runtime_error(databuild_last_error());
  Got got = Next();
  EXPECT_EQ(got.load, load);
  return got;
}

std::vector<std::string> Game::Packages() const {
  std::vector<std::string> lines;
  const auto add = [](const char* name, databuild_presence presence, void* out) {
    constexpr const char* kWords[] = {" absent", " partial", " present", " locked"};
    static_cast<std::vector<std::string>*>(out)->push_back(std::string(name) + kWords[presence]);
  };
  EXPECT_EQ(databuild_list_packages(client_, add, &lines), DATABUILD_OK) << databuild_last_error();
  return lines;
}

void WaitUntil(const std::function<bool()>& done) {
  const auto end = std::chrono::steady_clock::now() + kPatience;
  while (!done()) {
    if (std::chrono::steady_clock::now() > end) throw std::runtime_error("it never happened");
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

Played::Played() : TestProject("[[rule]]\nmatch = \"**/*.bin\"\ntype = \"Raw\"\n") {
  Write("schemas/game.ddl",
        "class ItemData { int32 power; string name; ref<Texture> icon; weakref<Texture> hint; }\n"
        "asset Item = 0x100 { ItemData; }");
  Add("ui/icon.png", Png(1));
  Add("ui/spare.png", Png(2));
  Add("arms.package.json", R"({"roots": ["sword.item.json"]})");
  Add("extra.package.json", R"({"roots": ["ui/spare.png"]})");
  SetPower(1);
}

void Played::SetPower(int power) const {
  Save("sword.item.json", fmt::format(R"({{"power": {}, "icon": "ui/icon.png"}})", power));
}

void Played::Save(const std::string& path, ByteView bytes) const {
  Write("saving", bytes);
  std::filesystem::rename(root() / "saving", root() / "assets" / path);
}

std::string Played::Serve(const std::string& command) {
  server_.Start(fmt::format("databuild -C {} {} --listen 127.0.0.1:{}", root().string(), command,
                            port_.number()));
  return server_.url();
}

Json Played::Ask(const std::string& path) const {
  const Result<Json> json =
      ParseJson(Sandbox::Run({"curl", "-s", "--noproxy", "*", server_.url() + path}).out);
  return json.ok() ? *json : Json();
}

Bytes Played::Fresh(const std::string& path) const {
  CleanBuild();
  return Cat(path, "-C ../clean");
}

}  // namespace databuild::testing
