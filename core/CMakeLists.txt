databuild_library(core FOLDERS platform
  PUBLIC fmt::fmt
  PRIVATE OpenSSL::Crypto PkgConfig::xxhash PkgConfig::utf8proc Threads::Threads ${CMAKE_DL_LIBS})
