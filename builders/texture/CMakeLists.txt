find_package(astcenc REQUIRED)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(exif REQUIRED IMPORTED_TARGET libexif)
pkg_check_modules(jpeg REQUIRED IMPORTED_TARGET libjpeg)
pkg_check_modules(png REQUIRED IMPORTED_TARGET libpng)
pkg_check_modules(webp REQUIRED IMPORTED_TARGET libwebp)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
# Only their versions: ../texture_modules links them.
pkg_check_modules(lcms REQUIRED lcms2)
pkg_check_modules(openexr REQUIRED OpenEXR)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

# stb's pkg-config file says 0.0; the real version is on the header's first line.
file(STRINGS ${stb_INCLUDEDIR}/stb_image.h stb_image_banner LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+" stb_image_version "${stb_image_banner}")

databuild_library(texture
  FOLDERS bc bc6h bc7 composed containers
  PUBLIC databuild_builders
  PRIVATE astcenc::astcenc PkgConfig::jpeg PkgConfig::png PkgConfig::deflate PkgConfig::stb
    PkgConfig::exif PkgConfig::webp PkgConfig::zlib PkgConfig::zstd Threads::Threads)
target_compile_definitions(databuild_texture PRIVATE
  DATABUILD_ASTCENC_VERSION="${astcenc_VERSION}"
  DATABUILD_EXIF_VERSION="${exif_VERSION}"
  DATABUILD_LCMS_VERSION="${lcms_VERSION}"
  DATABUILD_OPENEXR_VERSION="${openexr_VERSION}"
  DATABUILD_STB_IMAGE_VERSION="${stb_image_version}")

# The searches need their loops over channels unrolled. No call passes a wide vector between functions
# with different instructions, which is what -Wpsabi warns of.
set_source_files_properties(codec_bc.cpp codec_bc7.cpp tune.cpp PROPERTIES
  COMPILE_OPTIONS "-Wno-psabi;$<$<NOT:$<CONFIG:Debug>>:-O3>")
