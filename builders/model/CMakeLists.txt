find_package(meshoptimizer REQUIRED)
pkg_check_modules(tinyobjloader REQUIRED IMPORTED_TARGET tinyobjloader)

databuild_library(model
  PUBLIC databuild_builders
  PRIVATE meshoptimizer::meshoptimizer OpenSSL::Crypto PkgConfig::tinyobjloader)
set_source_files_properties(model_builder.cpp PROPERTIES
  COMPILE_DEFINITIONS DATABUILD_TINYOBJLOADER_VERSION="${tinyobjloader_VERSION}")
