// Reads small assets in a random order. Each FOLDER has the same ones in `bundles` and in `zips`.
// Usage: read_benchmark [--benchmark_...] FOLDER...
#include <benchmark/benchmark.h>
#include <databuild_client.h>
#include <physfs.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <fstream>
#include <random>
#include <set>
#include <sstream>

#include "runtime/bundle_reader.h"

namespace {

namespace fs = std::filesystem;
using databuild::runtime::BundleEntry;
using databuild::runtime::BundleStatus;

std::set<fs::path> FilesIn(const fs::path& folder, const char* suffix) {
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == suffix) files.insert(entry.path());
  }
  return files;
}

struct Install {
  explicit Install(fs::path root) : folder(std::move(root)) {
    for (const fs::path& path : FilesIn(folder / "bundles", ".bundle")) {
      std::ostringstream bytes;
      bytes << std::ifstream(path, std::ios::binary).rdbuf();
      sound = sound && reader.Add(files.emplace_back(bytes.str())) == BundleStatus::kOk &&
              reader.bundles().back().List(assets) == BundleStatus::kOk;
    }
    // Packages' lists.
    std::erase_if(assets, [](const BundleEntry& entry) { return entry.path.starts_with('#'); });
    std::ranges::shuffle(assets, std::mt19937(1));
  }

  fs::path folder;
  std::deque<std::string> files;
  databuild::runtime::BundleReader reader;
  std::vector<BundleEntry> assets;
  bool sound = true;
};

// `read` gives the number of bytes that it got.
template <typename Read>
void TimeReads(benchmark::State& state, const Install& install, const Read& read) {
  if (!install.sound || install.assets.empty()) return state.SkipWithError("no sound bundles");
  for (size_t next = 0; state.KeepRunning(); ++next) {
    const BundleEntry& asset = install.assets[next % install.assets.size()];
    if (read(asset) != asset.size) return state.SkipWithError("a read gave the wrong size");
  }
}

void ReadWithReader(benchmark::State& state, const Install* install) {
  std::string bytes;
  TimeReads(state, *install, [&](const BundleEntry& asset) {
    return install->reader.Read(asset.guid, bytes) == BundleStatus::kOk ? bytes.size() : 0;
  });
}

void ReadWithClient(benchmark::State& state, const Install* install) {
  const std::string source = install->folder / "bundles";
  const databuild_options options = {.source = source.c_str()};
  databuild_client* client = nullptr;
  if (databuild_open(&options, &client) != DATABUILD_OK)
    return state.SkipWithError(databuild_last_error());
  const auto keep_size = [](const databuild_result* result, void* size) {
    *static_cast<size_t*>(size) = result->asset_count == 1 ? result->assets[0].size : 0;
  };
  TimeReads(state, *install, [&](const BundleEntry& asset) {
    size_t size = 0;
    const databuild_request request = {
        .path = asset.path.c_str(), .callback = keep_size, .user = &size, .once = 1};
    if (databuild_load(client, &request) != 0) databuild_poll(client, -1);
    return size;
  });
  databuild_close(client);
}

void ReadWithPhysicsFs(benchmark::State& state, const Install* install) {
  PHYSFS_init(nullptr);
  for (const fs::path& path : FilesIn(install->folder / "zips", ".zip"))
    PHYSFS_mount(path.c_str(), nullptr, 1);
  std::string bytes;
  TimeReads(state, *install, [&](const BundleEntry& asset) -> size_t {
    PHYSFS_File* file = PHYSFS_openRead(asset.path.c_str());
    if (file == nullptr) return 0;
    bytes.resize(PHYSFS_fileLength(file));
    const PHYSFS_sint64 size = PHYSFS_readBytes(file, bytes.data(), bytes.size());
    PHYSFS_close(file);
    return size;
  });
  PHYSFS_deinit();
}

}  // namespace

int main(int count, char** words) {
  benchmark::Initialize(&count, words);
  std::deque<Install> installs;
  for (int word = 1; word < count; ++word) {
    const Install& install = installs.emplace_back(words[word]);
    const std::string name = ":" + install.folder.filename().string();
    benchmark::RegisterBenchmark(("BundleReader" + name).c_str(), ReadWithReader, &install);
    benchmark::RegisterBenchmark(("The C client" + name).c_str(), ReadWithClient, &install)
        ->MeasureProcessCPUTime();
    benchmark::RegisterBenchmark(("PhysicsFS" + name).c_str(), ReadWithPhysicsFs, &install);
  }
  benchmark::RunSpecifiedBenchmarks();
}
