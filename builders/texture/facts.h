#pragma once
#include <string>

#include "builders/texture/surfaces.h"
#include "core/settings.h"

namespace databuild::texture {

struct TextureFacts {
  ImageSize size;
  Shape shape;
  size_t mips = 1;
  std::string format;
  bool srgb = false;
  bool normal_map = false;
  bool has_alpha = false;

  Settings ToSettings() const {
    Settings facts;
    facts.Set("width", int64_t{size.width});
    facts.Set("height", int64_t{size.height});
    facts.Set("faces", int64_t{shape.faces});
    facts.Set("layers", static_cast<int64_t>(shape.images() / shape.faces));
    facts.Set("mips", static_cast<int64_t>(mips));
    facts.Set("format", format);
    facts.Set("color_space", srgb ? "srgb" : "linear");
    facts.Set("normal_map", normal_map);
    facts.Set("has_alpha", has_alpha);
    return facts;
  }
};

}  // namespace databuild::texture
