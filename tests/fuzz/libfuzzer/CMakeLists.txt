# The fuzzers, as a project of their own: they need Clang, and only a part of the product.
cmake_minimum_required(VERSION 3.25)
project(DataBuildFuzzers LANGUAGES CXX)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${root} ${CCACHE})
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET fmt icu-uc libcrypto libutf8proc libxxhash libzstd)

add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fno-sanitize-recover=all
  -fsanitize=fuzzer-no-link,address,undefined)
add_link_options(-fsanitize=address,undefined)
include_directories(${root})

set(sources
  builders/builder.cpp builders/strings/*.cpp
  core/bytes.cpp core/diagnostic.cpp core/digest.cpp core/guid.cpp core/json*.cpp core/packed_json.cpp core/path.cpp
  core/made_names.cpp core/newer_format.cpp core/requirement.cpp core/result.cpp core/settings.cpp core/text*.cpp
  core/platform/*.cpp core/platform/linux/*.cpp
  formats/bundle_versions.cpp formats/catalog_file.cpp formats/id_file.cpp formats/manifest.cpp
  manifests/bundles/bundle_catalog.cpp manifests/bundles/bundle_cuts.cpp manifests/output_folder.cpp manifests/patches/*.cpp
  runtime/bundle_*.cpp schema/*.cpp)
list(TRANSFORM sources PREPEND ${root}/)
file(GLOB sources CONFIGURE_DEPENDS ${sources})
list(FILTER sources EXCLUDE REGEX "/msgpack.cpp$")
add_library(product STATIC ${sources})
target_link_libraries(product PUBLIC PkgConfig::libraries)
# No module is built, so an EXR or a colour profile is an error here.
target_compile_definitions(product PRIVATE DATABUILD_MODULE_FOLDER=".")

# These builders bring their own lists of files and libraries.
include(${root}/cmake/layers.cmake)
add_library(databuild_builders ALIAS product)
find_package(OpenSSL REQUIRED)
find_package(Threads REQUIRED)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
foreach(builder model sound texture)
  add_subdirectory(${root}/builders/${builder} ${builder})
endforeach()
set(CMAKE_UNITY_BUILD OFF)

add_executable(write_reader ../write_reader.cpp)
target_link_libraries(write_reader PRIVATE product)
set(schema ${root}/tests/binary/every_kind.ddl)
add_custom_command(OUTPUT every_kind.h COMMAND write_reader ${schema} every_kind.h
  DEPENDS write_reader ${schema})

add_library(entry OBJECT ../fuzzer.cpp)
file(GLOB fuzzers CONFIGURE_DEPENDS ../*_fuzzer.cpp)
foreach(source IN LISTS fuzzers)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE entry product -fsanitize=fuzzer)
endforeach()
target_link_libraries(bmp_fuzzer PRIVATE databuild_texture)
target_link_libraries(container_fuzzer PRIVATE databuild_texture)
target_link_libraries(gltf_fuzzer PRIVATE databuild_model)
target_link_libraries(obj_fuzzer PRIVATE databuild_model)
target_link_libraries(planar_fuzzer PRIVATE databuild_texture)
target_link_libraries(tga_fuzzer PRIVATE databuild_texture)
target_link_libraries(wav_fuzzer PRIVATE databuild_sound)
target_sources(binary_fuzzer PRIVATE every_kind.h)
target_include_directories(binary_fuzzer PRIVATE ${PROJECT_BINARY_DIR})
target_compile_definitions(binary_fuzzer PRIVATE DATABUILD_SOURCE_DIR="${root}")
