#include "texture.h"

#include <SDL_opengl.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <vector>

namespace viewer {
namespace {

constexpr std::string_view kMagic = "\xABKTX 20\xBB\r\n\x1A\n";
constexpr size_t kFormatAt = 12;
constexpr size_t kWidthAt = 20;
constexpr size_t kHeightAt = 24;
constexpr size_t kLevelCountAt = 40;
constexpr size_t kLevelsAt = 80;
constexpr size_t kLevelRowSize = 24;

std::string_view Slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset)
    throw std::runtime_error("the texture is cut off");
  return bytes.substr(offset, size);
}

template <typename T>
T Number(std::string_view bytes, size_t offset) {
  T value;
  std::memcpy(&value, Slice(bytes, offset, sizeof value).data(), sizeof value);
  return value;
}

// Vulkan's linear and sRGB formats are alike here, as the viewer shades the stored values.
GLenum FormatFor(uint32_t vulkan) {
  if (vulkan == 37 || vulkan == 43) return GL_RGBA;
  if (vulkan == 131 || vulkan == 132) return GL_COMPRESSED_RGB_S3TC_DXT1_EXT;
  if (vulkan == 137 || vulkan == 138) return GL_COMPRESSED_RGBA_S3TC_DXT5_EXT;
  if (vulkan == 139) return GL_COMPRESSED_RED_RGTC1;
  if (vulkan == 141) return GL_COMPRESSED_RG_RGTC2;
  if (vulkan == 145 || vulkan == 146) return GL_COMPRESSED_RGBA_BPTC_UNORM;
  throw std::runtime_error("the viewer draws no ASTC or HDR textures");
}

}  // namespace

Texture::Texture(std::string_view ktx2) {
  if (!ktx2.starts_with(kMagic)) throw std::runtime_error("the image is not a compiled texture");
  const GLenum format = FormatFor(Number<uint32_t>(ktx2, kFormatAt));
  struct Level {
    GLsizei width;
    GLsizei height;
    std::string_view bytes;
  };
  std::vector<Level> levels;
  for (uint32_t i = 0; i < std::min(Number<uint32_t>(ktx2, kLevelCountAt), 32U); ++i) {
    const size_t row = kLevelsAt + i * kLevelRowSize;
    const int width = std::max(Number<int32_t>(ktx2, kWidthAt) >> i, 1);
    const int height = std::max(Number<int32_t>(ktx2, kHeightAt) >> i, 1);
    const uint64_t size =
        format == GL_RGBA ? uint64_t{4} * width * height : Number<uint64_t>(ktx2, row + 8);
    levels.push_back({width, height, Slice(ktx2, Number<uint64_t>(ktx2, row), size)});
  }

  glGenTextures(1, &name_);
  Bind();
  GLint level = 0;
  for (const auto& [width, height, bytes] : levels) {
    if (format == GL_RGBA) {
      glTexImage2D(GL_TEXTURE_2D, level++, GL_RGBA8, width, height, 0, format, GL_UNSIGNED_BYTE,
                   bytes.data());
    } else {
      glCompressedTexImage2D(GL_TEXTURE_2D, level++, format, width, height, 0,
                             static_cast<GLsizei>(bytes.size()), bytes.data());
    }
  }
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, level - 1);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
}

Texture::~Texture() { glDeleteTextures(1, &name_); }

void Texture::Bind() const { glBindTexture(GL_TEXTURE_2D, name_); }

}  // namespace viewer
