#include "builders/texture/containers/keep.h"

#include <fmt/core.h>

#include "builders/texture/depth.h"
#include "builders/texture/facts.h"
#include "builders/texture/ktx2.h"
#include "builders/texture/mips.h"

namespace databuild::texture {
namespace {

bool FitsMaxSize(ImageSize size, const Settings& settings) {
  return FitWithin(size, static_cast<uint32_t>(settings.Int("max_size"))) == size;
}

std::optional<size_t> FirstLevelThatFits(const Container& container, const Settings& settings) {
  for (size_t level = 0; level < container.levels.size(); ++level) {
    if (FitsMaxSize(LevelSize(container.size, level), settings)) return level;
  }
  return std::nullopt;
}

void WarnIfUnsuited(const TextureFacts& facts, std::string_view needs, std::string_view family,
                    const Settings& settings, CompileOutput& output) {
  const auto warn = [&](std::string_view though) {
    output.diagnostics.push_back(
        {Warning(codes::kTextureFormat,
                 fmt::format("DataBuild cannot convert this {} texture, so it is kept though {}",
                             facts.format, though),
                 "build it from the image that it was made from, or leave it out of this target")});
  };
  if (!needs.empty() && needs != family) warn("the target's GPUs may not take it");
  if (!FitsMaxSize(facts.size, settings)) warn("it is larger than texture.max_size");
}

Bytes WriteContainer(const Container& container) {
  Bytes out = Ktx2Head(container.format, container.size, container.shape, container.levels.size());
  for (size_t level = container.levels.size(); level-- > 0;) out += container.levels[level];
  return out;
}

Result<bool> BlocksHaveAlpha(Container container) {
  if (container.format.encoding == Encoding::kBc1) return false;
  std::vector<Diagnostic> of_pixels_not_shipped;
  DB_ASSIGN(const Surfaces surfaces,
            DecodeContainer(std::move(container), false, of_pixels_not_shipped));
  return std::ranges::any_of(surfaces.chains, [](const auto& chain) { return HasAlpha(chain[0]); });
}

}  // namespace

bool KeepsBlocks(const Container& container, const Settings& settings, std::string_view family) {
  if (family == "web") return false;
  if (container.foreign || container.shape.depth > 0) return true;
  const std::optional<size_t> first = FirstLevelThatFits(container, settings);
  return first && container.format.family() == family && settings.Bool("compress") &&
         (family != "bc" || IsWholeBlocks(LevelSize(container.size, *first)));
}

Result<CompileOutput> KeepBlocks(Container container, ByteView source, const Settings& settings,
                                 std::string_view family) {
  CompileOutput output;
  TextureFacts facts{.size = container.size,
                     .shape = container.shape,
                     .srgb = container.format.srgb,
                     .normal_map = settings.Bool("normal_map") && !container.format.is_hdr()};
  if (container.foreign) {
    facts.mips = container.foreign->levels;
    facts.format = container.foreign->name;
    facts.has_alpha = container.foreign->has_alpha;
    WarnIfUnsuited(facts, container.foreign->family, family, settings, output);
    output.bytes = source;
    output.facts = facts.ToSettings();
    return output;
  }
  std::vector<Bytes>& levels = container.levels;
  const size_t stored_levels = levels.size();
  const size_t first = FirstLevelThatFits(container, settings).value_or(0);
  levels.erase(levels.begin(), levels.begin() + static_cast<ptrdiff_t>(first));
  levels.resize(LevelsKept(settings, levels.size()));
  facts.size = container.size = LevelSize(container.size, first);
  if (container.shape.depth > 0) container.shape.depth = container.shape.images(first);
  facts.shape = container.shape;
  facts.mips = levels.size();
  facts.format = container.format.Name();
  facts.srgb = container.format.has_srgb_form() && MeaningOf(settings) == Meaning::kColor;
  const bool unchanged = SniffImage(source) == ImageKind::kKtx2 && facts.mips == stored_levels &&
                         facts.srgb == container.format.srgb;
  container.format.srgb = facts.srgb;
  WarnIfUnsuited(facts, container.format.family(), family, settings, output);
  output.bytes = unchanged ? Bytes(source) : WriteContainer(container);
  DB_ASSIGN(facts.has_alpha, BlocksHaveAlpha(std::move(container)));
  output.facts = facts.ToSettings();
  return output;
}

}  // namespace databuild::texture
