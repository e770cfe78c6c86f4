// Small pictures, packed into the pages of an atlas or a font.
#pragma once
#include <array>
#include <string>
#include <vector>

#include "builders/job.h"
#include "builders/texture/image.h"
#include "core/result.h"

namespace databuild {

struct PageOptions {
  uint32_t max_size = 2048;
  /// Pixels on every side of a picture.
  uint32_t padding = 2;
  /// Whether the padding repeats a picture's edge, or has `background`.
  bool extrudes = true;
  std::array<uint8_t, 4> background{};
};

struct PagePlace {
  uint32_t page = 0;
  uint32_t x = 0;
  uint32_t y = 0;
};

struct Pages {
  /// Of each picture's first pixel.
  std::vector<PagePlace> places;
  std::vector<ImageSize> sizes;
  /// Imported files, named by PageName.
  std::vector<Part> files;
};

inline constexpr size_t kMostPages = 64;

/// The largest picture that fits a page.
uint32_t LargestSide(const PageOptions& options);

/// Pictures are of bytes, and none is larger than that. Their places depend on their sizes and
/// order alone. No block of any level that a page keeps holds two of them.
Result<Pages> PackPages(const std::vector<texture::Image>& pictures, const PageOptions& options);

std::string PageName(size_t page);
/// A page's compiled file, from beside that of the asset whose file has `name`.
std::string PageFile(std::string_view name, size_t page, const Settings& options);
/// The options of a builder that names pages.
Settings PageNamingOptions(const Target& target);

}  // namespace databuild
