#pragma once
#include <string_view>

namespace databuild {

/// What a slot's name says that its texture is for: one of builders/image_uses.h, or empty.
std::string_view UseOfMaterialSlot(std::string_view slot);

}  // namespace databuild
