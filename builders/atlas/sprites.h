#pragma once
#include <string>
#include <vector>

#include "builders/atlas/pages.h"

namespace databuild {

struct Sprite {
  /// Its path as the atlas leads to it, less a leading `/`.
  std::string name;
  ImageSize source_size;
  /// Where what is kept lies in the source.
  uint32_t left = 0;
  uint32_t top = 0;
};

struct Sprites {
  /// Both in name order.
  std::vector<Sprite> sprites;
  std::vector<texture::Image> pictures;
};

/// The images among a job's includes. A fault is reported at its file.
Sprites ReadSprites(const Job& job, bool trims, const PageOptions& options,
                    std::vector<JobDiagnostic>& diagnostics);

}  // namespace databuild
