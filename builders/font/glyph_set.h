#pragma once
#include <map>
#include <set>

#include "builders/texture/image_size.h"
#include "core/result.h"

namespace databuild {

using CharacterPair = std::pair<char32_t, char32_t>;

struct GlyphRequest {
  ByteView font;
  uint32_t size = 0;
  /// How many pixels a distance field reaches from the outline, or 0 for coverage.
  uint32_t spread = 0;
  std::set<char32_t> characters;
  /// Those whose kerning is wanted.
  std::set<CharacterPair> pairs;
};

/// In pixels. `left` and `top` lead from the pen, on the baseline, to its first pixel; Y is up.
struct Glyph {
  ImageSize size;
  /// A byte for each pixel. A field has 128 on the outline, and more inside.
  Bytes values;
  int left = 0;
  int top = 0;
  double advance = 0;
};

struct GlyphSet {
  double ascent = 0;
  double line_height = 0;
  /// Without those that the font lacks.
  std::map<char32_t, Glyph> glyphs;
  /// Those that are not 0.
  std::map<CharacterPair, double> kerning;
};

/// What the module that holds FreeType and HarfBuzz exports.
using GlyphRenderer = void (*)(const GlyphRequest& request, GlyphSet& set, Status& outcome);

}  // namespace databuild
