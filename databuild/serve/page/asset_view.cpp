#include "databuild/serve/page/asset_view.h"

#include <algorithm>
#include <cmath>

#include "builders/texture/decode.h"
#include "builders/texture/depth.h"
#include "core/path.h"
#include "databuild/graph/asset_paths.h"
#include "databuild/graph/parts.h"
#include "databuild/serve/live/live_set.h"
#include "databuild/serve/page/field_editor.h"
#include "databuild/serve/page/paging.h"
#include "databuild/workspace/workflow/json_forms.h"

namespace databuild::serve {
namespace {

constexpr size_t kMostPackages = 10;
constexpr size_t kLongestChain = 20;
constexpr uint32_t kThumbnailSide = 512;

struct Built {
  const Asset* asset = nullptr;
  /// The last good one. Null, too, for a file that the configuration does not take.
  const ManifestEntry* entry = nullptr;
};

Result<Built> BuildOne(Engine& engine, LiveSet& live, const LiveProject& project,
                       const std::string& word) {
  const std::string path = ResolveName("", word).value_or(word);
  const auto find = [&] { return FindAsset(engine.graph, path, project.configuration.audience); };
  const Asset* asset = find();
  if (asset == nullptr) return NoSuchAsset(engine.graph, path);
  const Asset* chosen = live.Chosen(engine, asset->id());
  if (chosen == nullptr || chosen->key != asset->key) return Built{asset};
  const Guid guid = asset->guid();
  DB_TRY(live.Add(engine, {guid.id()}));
  const ManifestEntry* entry = live.Find(guid);
  return Built{find(), entry != nullptr && !entry->failed ? entry : nullptr};
}

float ChannelAt(const texture::Image& image, uint32_t x, uint32_t y, size_t channel) {
  if (!image.hdr) return image.Row(y)[x * 4 + channel];
  const float value = texture::FromHalf(
      LoadRaw<uint16_t>(image.pixels, y * image.row_bytes() + x * 8 + channel * 2));
  const float light = std::max(value, 0.0F);
  return 255 * (channel == 3 ? std::min(light, 1.0F) : std::sqrt(light / (1 + light)));
}

Bytes Shrink(const texture::Image& image) {
  const auto [width, height] = image.size;
  const uint32_t step = (std::max(width, height) + kThumbnailSide - 1) / kThumbnailSide;
  // Sixteen samples a pixel at most, however large the image.
  const uint32_t stride = (step + 3) / 4;
  Bytes out;
  AppendRaw(out, (width + step - 1) / step);
  AppendRaw(out, (height + step - 1) / step);
  for (uint32_t top = 0; top < height; top += step) {
    for (uint32_t left = 0; left < width; left += step) {
      std::array<float, 4> sums{};
      float samples = 0;
      for (uint32_t y = top; y < std::min(top + step, height); y += stride) {
        for (uint32_t x = left; x < std::min(left + step, width); x += stride, ++samples) {
          for (size_t i = 0; i < sums.size(); ++i) sums[i] += ChannelAt(image, x, y, i);
        }
      }
      for (const float sum : sums) out.push_back(static_cast<char>(std::lround(sum / samples)));
    }
  }
  return out;
}

}  // namespace

Result<Json> DescribeAsset(LiveBuild& build, const std::string& path, size_t skip) {
  Explanation explanation;
  Json compiled;
  bool is_file = false;
  DB_TRY(build.Run([&](Engine& engine, LiveSet& live) -> Status {
    const std::shared_ptr<const LiveProject> project = build.project();
    DB_ASSIGN(const Built built, BuildOne(engine, live, *project, path));
    compiled = Json();
    if (built.entry != nullptr) {
      compiled = Json::Object().Add("digest", built.entry->digest.Hex());
      compiled.Add("bytes", built.entry->size);
    }
    is_file = built.asset->kind == AssetKind::kFile;
    DB_ASSIGN(explanation, Explain(engine.graph, engine.results,
                                   ResolveName("", path).value_or(path), project->configuration));
    return {};
  }));
  const size_t users = KeepPage(explanation.users, skip);
  const size_t inputs = KeepPage(explanation.inputs, 0);
  KeepPage(explanation.diagnostics, 0);
  Json json = ToJson(explanation);
  json.Add("total_users", users).Add("total_inputs", inputs).Add("compiled", std::move(compiled));
  json.Add("editable", is_file && FieldEditor::Takes(*build.project(), explanation.path));
  return json;
}

Json WhyIncluded(const ManifestIndex& index, Guid guid) {
  const std::optional<uint32_t> entry = index.Find(guid);
  Json packages = Json::Array();
  size_t total = 0;
  for (const Package& package : index.packages()) {
    if (!entry || package.name.empty() || !std::ranges::binary_search(package.members, *entry) ||
        ++total > kMostPackages)
      continue;
    const std::vector<uint32_t> chain = index.ChainTo(package, *entry);
    Json paths = Json::Array();
    // Null stands for the middle of a long chain.
    for (size_t i = 0; i < chain.size(); ++i) {
      if (i < kLongestChain / 2 || i + kLongestChain / 2 >= chain.size()) {
        paths.Push(index.PathOf(chain[i]));
      } else if (i == kLongestChain / 2) {
        paths.Push(Json());
      }
    }
    Json json = Json::Object().Add("name", package.name).Add("ships", package.ships);
    packages.Push(std::move(json.Add("chain", std::move(paths))));
  }
  Json json = Json::Object().Add("in_manifest", entry.has_value()).Add("total", total);
  return std::move(json.Add("packages", std::move(packages)));
}

Result<Bytes> Thumbnail(LiveBuild& build, const std::string& path) {
  Bytes source;
  DB_TRY(build.Run([&](Engine& engine, LiveSet& live) -> Status {
    DB_ASSIGN(const Built built, BuildOne(engine, live, *build.project(), path));
    const Asset& asset = *built.asset;
    const auto found = live.diagnostics().find(asset.id());
    // A build decodes in a child process. Only bytes that it has survived are decoded in this one.
    if (asset.traits->type != kTextureType || built.entry == nullptr ||
        (found != live.diagnostics().end() && HasErrors(found->second)))
      return Error(codes::kAssetFailed, "this is not a texture that builds", "see its diagnostics")
          .In(path);
    DB_ASSIGN(source, ReadInput(engine.graph, asset, 0));
    return {};
  }));
  // One at a time, as a decoded image may take a gigabyte.
  static std::mutex decoding;
  const std::lock_guard lock(decoding);
  std::vector<Diagnostic> warnings;
  DB_ASSIGN(texture::Image image, texture::DecodeImage(source, warnings));
  texture::NarrowToBytes(image);
  return Shrink(image);
}

}  // namespace databuild::serve
