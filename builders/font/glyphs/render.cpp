#include <fmt/core.h>
#include <freetype/freetype.h>
#include <freetype/ftmodapi.h>
#include <hb-ft.h>
#include <hb.h>

#include <array>
#include <memory>

#include "builders/font/glyph_set.h"
#include "core/platform/host.h"

namespace databuild {
namespace {

// Both libraries count 64ths of a pixel.
constexpr int kSubpixels = 64;

Diagnostic BadFont(const std::string& cause) {
  return Error(codes::kFontInvalid, cause, "use a whole TrueType or OpenType font with outlines");
}

// FreeType reads a table only when it needs it, and takes a glyph past the file's end as empty.
bool IsCutOff(ByteView font) {
  constexpr size_t kDirectory = 12;
  constexpr size_t kRecord = 16;
  const auto number = [&](size_t at, size_t bytes) {
    uint64_t value = 0;
    for (const char c : font.substr(std::min(at, font.size()), bytes))
      value = value << 8 | static_cast<uint8_t>(c);
    return value;
  };
  if (number(0, 4) != 0x10000 && !font.starts_with("OTTO") && !font.starts_with("true"))
    return false;
  for (size_t table = 0; table < number(4, 2); ++table) {
    const size_t at = kDirectory + table * kRecord;
    if (at + kRecord > font.size() || number(at + 8, 4) + number(at + 12, 4) > font.size())
      return true;
  }
  return false;
}

Result<Glyph> RenderGlyph(FT_Face face, FT_UInt index, bool as_field) {
  FT_GlyphSlot slot = face->glyph;
  // A field is made from the coverage, as outlines that overlap would leave seams in it.
  if (FT_Load_Glyph(face, index, FT_LOAD_NO_HINTING | FT_LOAD_NO_BITMAP | FT_LOAD_RENDER) != 0 ||
      (as_field && slot->bitmap.width > 0 && slot->bitmap.rows > 0 &&
       FT_Render_Glyph(slot, FT_RENDER_MODE_SDF) != 0))
    return BadFont(fmt::format("the font's glyph {} cannot be drawn", index));
  Glyph glyph{.size = {slot->bitmap.width, slot->bitmap.rows},
              .left = slot->bitmap_left,
              .top = slot->bitmap_top,
              .advance = static_cast<double>(slot->advance.x) / kSubpixels};
  for (uint32_t y = 0; y < glyph.size.height && glyph.size.width > 0; ++y) {
    glyph.values.append(
        reinterpret_cast<const char*>(slot->bitmap.buffer) + ptrdiff_t{slot->bitmap.pitch} * y,
        glyph.size.width);
  }
  return glyph;
}

// By shaping, as most fonts have their kerning only in tables that FreeType does not read.
void AddKerning(FT_Face face, const GlyphRequest& request, GlyphSet& set) {
  const std::unique_ptr<hb_face_t, void (*)(hb_face_t*)> tables(hb_ft_face_create_referenced(face),
                                                                hb_face_destroy);
  const std::unique_ptr<hb_font_t, void (*)(hb_font_t*)> font(hb_font_create(tables.get()),
                                                              hb_font_destroy);
  const std::unique_ptr<hb_buffer_t, void (*)(hb_buffer_t*)> buffer(hb_buffer_create(),
                                                                    hb_buffer_destroy);
  const auto scale = static_cast<int>(request.size) * kSubpixels;
  hb_font_set_scale(font.get(), scale, scale);
  const auto off = [](const char* tag) {
    return hb_feature_t{hb_tag_from_string(tag, -1), 0, HB_FEATURE_GLOBAL_START,
                        HB_FEATURE_GLOBAL_END};
  };
  const std::array features = {off("liga"), off("clig"), off("calt"), off("kern")};
  const auto width = [&](const CharacterPair& pair, bool kerned) {
    const std::array<uint32_t, 2> text = {pair.first, pair.second};
    hb_buffer_clear_contents(buffer.get());
    hb_buffer_add_utf32(buffer.get(), text.data(), 2, 0, 2);
    // Or it would be taken from the environment.
    hb_buffer_set_language(buffer.get(), hb_language_from_string("und", -1));
    hb_buffer_guess_segment_properties(buffer.get());
    hb_shape(font.get(), buffer.get(), features.data(), features.size() - (kerned ? 1 : 0));
    unsigned count = 0;
    const hb_glyph_position_t* positions = hb_buffer_get_glyph_positions(buffer.get(), &count);
    return count == 2 ? positions[0].x_advance + positions[1].x_advance : 0;
  };
  for (const CharacterPair& pair : request.pairs) {
    if (!set.glyphs.contains(pair.first) || !set.glyphs.contains(pair.second)) continue;
    if (const int change = width(pair, true) - width(pair, false); change != 0)
      set.kerning[pair] = static_cast<double>(change) / kSubpixels;
  }
}

Status RenderGlyphs(const GlyphRequest& request, GlyphSet& set) {
  FT_Library library = nullptr;
  if (FT_Init_FreeType(&library) != 0) return BadFont("FreeType could not start");
  const std::unique_ptr<FT_LibraryRec_, FT_Error (*)(FT_Library)> owner(library, FT_Done_FreeType);
  if (IsCutOff(request.font)) return BadFont("the font file is cut off");
  FT_Face face = nullptr;
  if (FT_New_Memory_Face(library, reinterpret_cast<const FT_Byte*>(request.font.data()),
                         static_cast<FT_Long>(request.font.size()), 0, &face) != 0 ||
      !FT_IS_SCALABLE(face) || FT_Set_Pixel_Sizes(face, 0, request.size) != 0)
    return BadFont("the file is no font that can be scaled, or is damaged");
  const auto spread = static_cast<FT_Int>(request.spread);
  if (spread > 0) FT_Property_Set(library, "bsdf", "spread", &spread);
  set.ascent = static_cast<double>(face->size->metrics.ascender) / kSubpixels;
  set.line_height = static_cast<double>(face->size->metrics.height) / kSubpixels;
  for (const char32_t character : request.characters) {
    const FT_UInt index = FT_Get_Char_Index(face, character);
    if (index == 0) continue;
    DB_ASSIGN(set.glyphs[character], RenderGlyph(face, index, spread > 0));
  }
  AddKerning(face, request, set);
  return {};
}

}  // namespace

DATABUILD_EXPORT void DataBuildRenderGlyphs(const GlyphRequest& request, GlyphSet& set,
                                            Status& outcome) {
  outcome = RenderGlyphs(request, set);
}

}  // namespace databuild
