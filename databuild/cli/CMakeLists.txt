find_package(CLI11 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp manual/*.cpp)
add_executable(databuild ${sources})
add_executable(DataBuild::databuild ALIAS databuild)
# A cold build is a seventh faster than with the C library's allocator.
# A sanitizer brings its own.
if(NOT DATABUILD_SANITIZE)
  find_library(MIMALLOC mimalloc REQUIRED)
endif()
target_link_libraries(databuild PRIVATE ${MIMALLOC} databuild_startup databuild_playtest CLI11::CLI11 TBB::tbb)
set_source_files_properties(options.cpp PROPERTIES COMPILE_DEFINITIONS DATABUILD_VERSION="${PROJECT_VERSION}")
# Inlined into its callers, its `operator delete` would look mismatched.
set_source_files_properties(allocation.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(databuild databuild_archives databuild_grpc databuild_http databuild_repo)
