// OpenEXR, through the module that holds its library. A file's colour is premultiplied by alpha.
#pragma once
#include <vector>

#include "builders/texture/decoded.h"
#include "core/result.h"

namespace databuild::texture {

Result<Decoded> DecodeExr(ByteView bytes, ImageSize size, Meaning meaning,
                          std::vector<Diagnostic>& warnings);
Result<Bytes> EncodeExr(Image image, Meaning meaning);

}  // namespace databuild::texture
