file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(databuild_client_objects OBJECT ${sources})
target_link_libraries(databuild_client_objects PUBLIC
  databuild_formats databuild_bundles databuild_curl Threads::Threads)

add_library(databuild_client SHARED)
add_library(DataBuild::client ALIAS databuild_client)
target_include_directories(databuild_client INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(databuild_client PRIVATE databuild_client_objects)
target_link_options(databuild_client PRIVATE
  -Wl,--no-undefined -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(databuild_client PROPERTIES
  EXPORT_NAME client
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

if(WIN32)
  include(${PROJECT_SOURCE_DIR}/cmake/windows/runtime.cmake)
  return()
endif()

# Here, as the other benchmarks need their peers' libraries and are off by default.
add_executable(reload_client ${PROJECT_SOURCE_DIR}/benchmarks/programs/reload_client.c)
target_link_libraries(reload_client PRIVATE DataBuild::client)
target_compile_options(reload_client PRIVATE -pedantic)
set_target_properties(reload_client PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
