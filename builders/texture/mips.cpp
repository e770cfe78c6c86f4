// An area filter: each output pixel is the mean of the source area under it, so at odd sizes every
// source pixel still counts equally. Levels are chained in floats and rounded once.
#include "builders/texture/mips.h"

#include <utility>

#include "builders/texture/parallel.h"

namespace databuild::texture {
namespace {

// Floats for a whole level would take four times its bytes. So rows flow through this many levels,
// and only the last, which is small, is kept as floats to start the next stage.
constexpr size_t kLevelsPerStage = 4;
// Source pixels that repay a thread.
constexpr uint64_t kPixelsPerBand = 1 << 18;

using RowLoader = std::function<void(uint32_t y, std::span<Texel> row)>;

/// The share of output pixel `to` that source pixel `from` covers, along one axis.
struct Overlap {
  uint32_t from;
  uint32_t to;
  float share;
};

// In order of both pixels. Positions count in units of which both lengths are whole multiples.
std::vector<Overlap> Overlaps(uint32_t from_length, uint32_t to_length) {
  std::vector<Overlap> overlaps;
  overlaps.reserve(from_length + to_length);
  for (uint32_t at = 0; at < from_length * to_length;) {
    const uint32_t from = at / to_length;
    const uint32_t to = at / from_length;
    const uint32_t end = std::min((from + 1) * to_length, (to + 1) * from_length);
    overlaps.push_back({from, to, static_cast<float>(end - at) / static_cast<float>(from_length)});
    at = end;
  }
  return overlaps;
}

/// Makes consecutive levels, each from the one before, in bands that share nothing.
class Stage {
 public:
  /// `levels` are blank, and each smaller than the one before.
  Stage(ImageSize source, RowLoader load, std::span<Image> levels, Content content)
      : source_(source), load_(std::move(load)), content_(content) {
    for (Image& level : levels) {
      steps_.push_back({&level, Overlaps(source.width, level.size.width),
                        Overlaps(source.height, level.size.height)});
      source = level.size;
    }
  }

  /// If `more_follow`, returns the last level before rounding.
  std::vector<Texel> Run(uint32_t threads, bool more_follow) const {
    const ImageSize size = steps_.back().level->size;
    std::vector<Texel> last(more_follow ? size.pixels() : 0);
    const uint64_t wanted = std::min(source_.pixels() / kPixelsPerBand, uint64_t{threads} * 4);
    const uint64_t bands = std::clamp<uint64_t>(wanted, 1, size.height);
    InParallel(bands, threads, [&](size_t number) {
      const uint32_t end = size.height * (number + 1) / bands;
      std::vector<Row> rows = RowsOfBand(end);
      for (uint32_t y = size.height * number / bands; y < end; ++y) {
        Fill(rows, steps_.size(), y);
        if (more_follow) std::ranges::copy(rows.back().texels, &last[size_t{y} * size.width]);
      }
    });
    return last;
  }

 private:
  struct Step {
    Image* level;
    std::vector<Overlap> columns;
    std::vector<Overlap> rows;

    auto FirstRowUnder(uint32_t y) const {
      return std::ranges::lower_bound(rows, y, {}, &Overlap::to);
    }
  };

  /// The latest row of the source or of a level.
  struct Row {
    std::vector<Texel> texels;
    /// Two bands may need one row. From here on, it is the next band that stores them.
    uint32_t next_band = UINT32_MAX;
    uint32_t y = UINT32_MAX;
  };

  /// The source's row, then each level's, for a band that ends at `end` in the last level.
  std::vector<Row> RowsOfBand(uint32_t end) const {
    std::vector<Row> rows(steps_.size() + 1);
    rows[0].texels.resize(source_.width);
    for (size_t depth = steps_.size(); depth > 0; --depth) {
      const Step& step = steps_[depth - 1];
      rows[depth] = {std::vector<Texel>(step.level->size.width), end};
      const auto first = step.FirstRowUnder(end);
      end = first == step.rows.end() ? UINT32_MAX : first->from;
    }
    return rows;
  }

  void Fill(std::vector<Row>& rows, size_t depth, uint32_t y) const {
    Row& row = rows[depth];
    if (std::exchange(row.y, y) == y) return;
    if (depth == 0) return load_(y, row.texels);
    const Step& step = steps_[depth - 1];
    std::ranges::fill(row.texels, Texel{});
    for (auto under = step.FirstRowUnder(y); under != step.rows.end() && under->to == y; ++under) {
      Fill(rows, depth - 1, under->from);
      AddRow(rows[depth - 1].texels, under->share, step.columns, row.texels);
    }
    if (y < row.next_band) StoreRow(row.texels, content_, *step.level, y);
  }

  static void AddRow(std::span<const Texel> in, float row_share, std::span<const Overlap> columns,
                     std::span<Texel> out) {
    if (in.size() == out.size() * 2) {
      const float share = row_share / 2;
      for (size_t x = 0; x < out.size(); ++x)
        out[x] = out[x] + in[x * 2] * share + in[x * 2 + 1] * share;
      return;
    }
    for (const Overlap& column : columns)
      out[column.to] += in[column.from] * (row_share * column.share);
  }

  ImageSize source_;
  RowLoader load_;
  Content content_;
  std::vector<Step> steps_;
};

std::vector<ImageSize> LevelSizes(ImageSize size, bool mips) {
  std::vector<ImageSize> sizes = {size};
  while (mips && size.pixels() > 1) {
    size = {std::max(size.width / 2, 1U), std::max(size.height / 2, 1U)};
    sizes.push_back(size);
  }
  return sizes;
}

}  // namespace

ImageSize FitWithin(ImageSize size, uint32_t max_side) {
  const uint32_t longest = std::max(size.width, size.height);
  if (max_side == 0 || longest <= max_side) return size;
  const auto scale = [&](uint32_t side) {
    return std::max((side * max_side + longest / 2) / longest, 1U);
  };
  return {scale(size.width), scale(size.height)};
}

size_t LevelsKept(const Settings& settings, size_t levels) {
  const auto most = static_cast<size_t>(settings.Bool("mips") ? settings.Int("max_mips") : 1);
  return most == 0 ? levels : std::min(levels, most);
}

std::vector<Image> MakeLevels(Image image, ImageSize top, Content content, bool mips,
                              uint32_t threads) {
  const bool keeps_image = top == image.size;
  std::vector<Image> levels;
  for (const ImageSize size : LevelSizes(top, mips)) {
    levels.push_back(keeps_image && levels.empty() ? Image()
                                                   : Image::Blank(size, image.hdr, image.deep));
  }
  ImageSize above = image.size;
  std::vector<Texel> texels;
  const RowLoader load = [&](size_t y, std::span<Texel> row) {
    if (texels.empty()) return LoadRow(image, y, content, row);
    std::copy_n(&texels[y * row.size()], row.size(), row.begin());
  };
  for (std::span rest = std::span(levels).subspan(keeps_image ? 1 : 0); !rest.empty();) {
    const std::span stage = rest.first(std::min(kLevelsPerStage, rest.size()));
    rest = rest.subspan(stage.size());
    texels = Stage(above, load, stage, content).Run(threads, !rest.empty());
    above = stage.back().size;
  }
  if (keeps_image) levels[0] = std::move(image);
  return levels;
}

}  // namespace databuild::texture
