# The examples' games, built with nothing but a compiler and the unpacked zip.
cmake_minimum_required(VERSION 3.25)
project(WindowsGames LANGUAGES C CXX)

set(checkout ${PROJECT_SOURCE_DIR}/../../..)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_link_options(-static)
find_package(DataBuild REQUIRED)
add_subdirectory(${checkout}/examples/armory/game armory)

foreach(library client client_static)
  add_executable(reload_${library} ${checkout}/benchmarks/programs/reload_client.c)
  target_link_libraries(reload_${library} PRIVATE DataBuild::${library})
endforeach()
add_executable(read_asset read_asset.c)
target_link_libraries(read_asset PRIVATE DataBuild::client)
add_executable(read_asset_static read_asset.c own_stop_tokens.cpp)
target_compile_features(read_asset_static PRIVATE cxx_std_20)
target_link_libraries(read_asset_static PRIVATE DataBuild::client_static)
