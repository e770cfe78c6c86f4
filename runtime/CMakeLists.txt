# Headers only: these, and formats/structured_binary*.h.
add_library(databuild_runtime INTERFACE)
target_include_directories(databuild_runtime INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/databuild>)
target_compile_features(databuild_runtime INTERFACE cxx_std_20)
set_target_properties(databuild_runtime PROPERTIES EXPORT_NAME runtime)
add_library(DataBuild::runtime ALIAS databuild_runtime)

# The bundle reader is apart, so that a game without bundles needs neither zstd nor libcrypto.
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)
databuild_library(bundles PRIVATE PkgConfig::zstd OpenSSL::Crypto)

add_subdirectory(client)
