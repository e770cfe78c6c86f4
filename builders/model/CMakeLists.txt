find_package(meshoptimizer REQUIRED)
pkg_check_modules(tinyobjloader REQUIRED IMPORTED_TARGET tinyobjloader)
# For their versions alone: they are linked by the modules in ../assimp and ../draco.
pkg_check_modules(assimp REQUIRED assimp)
pkg_check_modules(draco REQUIRED draco)

databuild_library(model
  PUBLIC databuild_builders
  PRIVATE meshoptimizer::meshoptimizer OpenSSL::Crypto PkgConfig::tinyobjloader)
set_property(SOURCE model_builder.cpp PROPERTY COMPILE_DEFINITIONS
  DATABUILD_ASSIMP_VERSION="${assimp_VERSION}" DATABUILD_DRACO_VERSION="${draco_VERSION}"
  DATABUILD_TINYOBJLOADER_VERSION="${tinyobjloader_VERSION}")
