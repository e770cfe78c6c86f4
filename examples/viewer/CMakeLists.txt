cmake_minimum_required(VERSION 3.25)
project(Viewer LANGUAGES CXX)

if(NOT TARGET DataBuild::client)
  find_package(DataBuild REQUIRED)
endif()
find_package(PkgConfig REQUIRED)
pkg_check_modules(viewer REQUIRED IMPORTED_TARGET gl glm sdl2 tinygltf)

add_executable(viewer main.cpp model.cpp texture.cpp)
target_compile_features(viewer PRIVATE cxx_std_20)
target_link_libraries(viewer PRIVATE DataBuild::client PkgConfig::viewer)
