pkg_check_modules(mpg123 REQUIRED IMPORTED_TARGET libmpg123)
pkg_check_modules(sound_codecs REQUIRED IMPORTED_TARGET flac libopusenc ogg opus sndfile vorbis)

databuild_library(sound
  PUBLIC databuild_builders
  PRIVATE PkgConfig::mpg123 PkgConfig::sound_codecs)
target_compile_definitions(databuild_sound PRIVATE DATABUILD_MPG123_VERSION="${mpg123_VERSION}")
