pkg_check_modules(png REQUIRED IMPORTED_TARGET libpng)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

databuild_library(atlas
  PUBLIC databuild_builders databuild_formats databuild_texture
  PRIVATE PkgConfig::png PkgConfig::stb)
