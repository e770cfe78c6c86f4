databuild_library(remote PUBLIC databuild_builders databuild_store PRIVATE PkgConfig::zstd)
file(RELATIVE_PATH module_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/databuild)
set_source_files_properties(connect.cpp PROPERTIES
  COMPILE_DEFINITIONS "DATABUILD_MODULE_FOLDER=\"${module_folder}\"")

# Loading gRPC's libraries takes longer than a small build with nothing to do, so the client is a
# module that only builds which use a farm load.
file(GLOB sources CONFIGURE_DEPENDS grpc/*.cpp)
add_library(databuild_grpc MODULE ${sources})
target_link_libraries(databuild_grpc PRIVATE databuild_remote databuild_proto)
target_compile_definitions(databuild_grpc PRIVATE DATABUILD_VERSION="${PROJECT_VERSION}")
target_link_options(databuild_grpc PRIVATE -Wl,--no-undefined -Wl,--exclude-libs,ALL)
set_target_properties(databuild_grpc PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin CXX_VISIBILITY_PRESET hidden)
