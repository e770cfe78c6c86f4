#include "builders/atlas/pages.h"

#include <fmt/core.h>
#include <png.h>
#include <stb_rect_pack.h>

#include <algorithm>
#include <bit>

#include "builders/image_uses.h"
#include "core/made_names.h"

namespace databuild {
namespace {

using texture::Image;

constexpr uint32_t kBlockSide = 4;

// The levels in which a pixel of padding is left.
uint32_t LevelsOf(const PageOptions& options) {
  return std::max<uint32_t>(std::bit_width(options.padding), 1);
}

// Pictures lie in cells of whole blocks of the last level.
uint32_t CellUnit(const PageOptions& options) { return kBlockSide << (LevelsOf(options) - 1); }

// Packs what fits on the narrowest page that takes all, or else on the widest.
void FillPage(std::vector<stbrp_rect>& cells, int most_units) {
  uint64_t area = 0;
  for (const stbrp_rect& cell : cells) area += uint64_t{1} * cell.w * cell.h;
  std::vector<stbrp_node> nodes(most_units);
  for (int side = 1;; side = std::min(side * 2, most_units)) {
    if (side < most_units && uint64_t{1} * side * side < area) continue;
    stbrp_context context;
    stbrp_init_target(&context, side, side, nodes.data(), side);
    if (stbrp_pack_rects(&context, cells.data(), static_cast<int>(cells.size())) != 0 ||
        side == most_units)
      return;
  }
}

void Draw(const Image& picture, const stbrp_rect& cell, const PageOptions& options, Image& page) {
  const int unit = static_cast<int>(CellUnit(options));
  const int padding = static_cast<int>(options.padding);
  for (int y = 0; y < cell.h * unit; ++y) {
    const int from_y = std::clamp<int>(y - padding, 0, static_cast<int>(picture.size.height) - 1);
    for (int x = 0; x < cell.w * unit; ++x) {
      const int from_x = std::clamp<int>(x - padding, 0, static_cast<int>(picture.size.width) - 1);
      if (!options.extrudes && (from_x != x - padding || from_y != y - padding)) continue;
      std::memcpy(page.Row(cell.y * unit + y) + static_cast<size_t>(cell.x * unit + x) * 4,
                  picture.Row(from_y) + static_cast<size_t>(from_x) * 4, 4);
    }
  }
}

Result<Bytes> ToPng(const Image& page) {
  png_image png{.version = PNG_IMAGE_VERSION,
                .width = page.size.width,
                .height = page.size.height,
                .format = PNG_FORMAT_RGBA};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  Bytes bytes(size, '\0');
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, page.Row(0), 0, nullptr) == 0)
    return Error(codes::kTextureCodec, fmt::format("libpng failed: {}", png.message),
                 "lower max_size");
  bytes.resize(size);
  bytes.shrink_to_fit();
  return bytes;
}

Status AddPage(const std::vector<Image>& pictures, const std::vector<stbrp_rect>& cells,
               const PageOptions& options, Pages& pages) {
  const uint32_t unit = CellUnit(options);
  ImageSize size = {unit, unit};
  for (const stbrp_rect& cell : cells) {
    size = {std::max(size.width, (cell.x + cell.w) * unit),
            std::max(size.height, (cell.y + cell.h) * unit)};
  }
  Image page = Image::Blank(size);
  for (size_t at = 0; at < page.pixels.size(); at += 4)
    std::memcpy(&page.pixels[at], options.background.data(), 4);
  const auto number = static_cast<uint32_t>(pages.files.size());
  for (const stbrp_rect& cell : cells) {
    Draw(pictures[cell.id], cell, options, page);
    pages.places[cell.id] = {number, cell.x * unit + options.padding,
                             cell.y * unit + options.padding};
  }
  pages.sizes.push_back(size);
  Part& file = pages.files.emplace_back(Part{PageName(number)});
  file.settings.Set("max_mips", int64_t{LevelsOf(options)});
  DB_ASSIGN(file.bytes, ToPng(page));
  return {};
}

}  // namespace

uint32_t LargestSide(const PageOptions& options) {
  const uint32_t usable = options.max_size / CellUnit(options) * CellUnit(options);
  return usable - std::min(usable, 2 * options.padding);
}

Result<Pages> PackPages(const std::vector<Image>& pictures, const PageOptions& options) {
  const uint32_t unit = CellUnit(options);
  const auto units = [&](uint32_t side) {
    return static_cast<stbrp_coord>((side + 2 * options.padding + unit - 1) / unit);
  };
  std::vector<stbrp_rect> waiting;
  for (size_t i = 0; i < pictures.size(); ++i) {
    if (pictures[i].size.pixels() > 0)
      waiting.push_back(
          {static_cast<int>(i), units(pictures[i].size.width), units(pictures[i].size.height)});
  }
  Pages pages{std::vector<PagePlace>(pictures.size())};
  do {
    if (pages.files.size() == kMostPages) {
      return Error(codes::kAtlasSize, fmt::format("this needs over {} pages", kMostPages),
                   "raise max_size, or split it");
    }
    FillPage(waiting, static_cast<int>(std::max(options.max_size / unit, 1U)));
    const auto rest =
        std::stable_partition(waiting.begin(), waiting.end(),
                              [](const stbrp_rect& cell) { return cell.was_packed != 0; });
    DB_TRY(AddPage(pictures, {waiting.begin(), rest}, options, pages));
    waiting.erase(waiting.begin(), rest);
  } while (!waiting.empty());
  return pages;
}

std::string PageName(size_t page) { return fmt::format("{}.png", page); }

std::string PageFile(std::string_view name, size_t page, const Settings& options) {
  return LooseFile(LoosePath(fmt::format("{}#{}", name, PageName(page))), options.String("images"));
}

Settings PageNamingOptions(const Target& target) {
  Settings options;
  options.Set("images", ImageSuffix(target.texture));
  return options;
}

}  // namespace databuild
