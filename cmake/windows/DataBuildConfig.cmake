# What find_package(DataBuild) gives on Windows. DataBuild::client, the DLL, and DataBuild::runtime,
# which is headers, suit any compiler. The static library suits MinGW-w64.
include_guard()
get_filename_component(databuild_root ${CMAKE_CURRENT_LIST_DIR}/../../.. ABSOLUTE)
include(${CMAKE_CURRENT_LIST_DIR}/DataBuildSchema.cmake)

# A build on another system runs that system's program.
find_program(DataBuild_PROGRAM databuild HINTS ${databuild_root}/bin)
add_executable(DataBuild::databuild IMPORTED GLOBAL)
set_target_properties(DataBuild::databuild PROPERTIES IMPORTED_LOCATION ${DataBuild_PROGRAM})

add_library(DataBuild::runtime INTERFACE IMPORTED GLOBAL)
target_include_directories(DataBuild::runtime INTERFACE ${databuild_root}/include/databuild)
target_compile_features(DataBuild::runtime INTERFACE cxx_std_20)

add_library(DataBuild::client SHARED IMPORTED GLOBAL)
set_target_properties(DataBuild::client PROPERTIES
  IMPORTED_LOCATION ${databuild_root}/bin/databuild_client.dll
  IMPORTED_IMPLIB ${databuild_root}/lib/databuild_client.lib
  INTERFACE_INCLUDE_DIRECTORIES ${databuild_root}/include)

add_library(DataBuild::client_static STATIC IMPORTED GLOBAL)
set_target_properties(DataBuild::client_static PROPERTIES
  IMPORTED_LOCATION ${databuild_root}/lib/libdatabuild_static.a
  INTERFACE_INCLUDE_DIRECTORIES ${databuild_root}/include
  INTERFACE_LINK_LIBRARIES "stdc++;pthread;bcrypt;crypt32;ws2_32;-Wl,--undefined=DataBuildOrderThreadEnd")

add_library(DataBuild::bundles INTERFACE IMPORTED GLOBAL)
target_link_libraries(DataBuild::bundles INTERFACE DataBuild::runtime DataBuild::client_static)
