pkg_check_modules(freetype REQUIRED IMPORTED_TARGET freetype2)
pkg_check_modules(harfbuzz REQUIRED IMPORTED_TARGET harfbuzz)

databuild_library(font PUBLIC databuild_builders PRIVATE databuild_atlas PkgConfig::utf8proc)
target_compile_definitions(databuild_font PRIVATE
  DATABUILD_FREETYPE_VERSION="${freetype_VERSION}"
  DATABUILD_HARFBUZZ_VERSION="${harfbuzz_VERSION}")
databuild_module(glyphs FOLDERS glyphs LIBRARIES databuild_core PkgConfig::freetype PkgConfig::harfbuzz)
add_dependencies(databuild_font databuild_glyphs)
