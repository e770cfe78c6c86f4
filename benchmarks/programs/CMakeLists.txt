find_package(benchmark REQUIRED)
find_package(Protobuf REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)
find_program(FLATC flatc REQUIRED)

protobuf_generate_cpp(proto_sources proto_headers items.proto)
add_custom_command(
  OUTPUT items_generated.h
  COMMAND ${FLATC} --cpp ${CMAKE_CURRENT_SOURCE_DIR}/items.fbs
  DEPENDS items.fbs
  VERBATIM)

add_executable(load_benchmark load_benchmark.cpp items_generated.h ${proto_sources})
target_include_directories(load_benchmark SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(load_benchmark PRIVATE
  benchmark::benchmark protobuf::libprotobuf nlohmann_json::nlohmann_json simdjson::simdjson)
databuild_generate_schema(TARGET load_benchmark HEADER items.h SCHEMAS items.ddl)
databuild_generate_schema(TARGET load_benchmark HEADER older_items.h SCHEMAS older_items.ddl)

add_executable(farm_simulation farm_simulation.cpp)
target_link_libraries(farm_simulation PRIVATE databuild_remote)

find_library(SQUISH_LIBRARY squish REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)
add_executable(encoder_benchmark encoder_benchmark.cpp)
target_link_libraries(encoder_benchmark PRIVATE databuild_texture PkgConfig::stb ${SQUISH_LIBRARY})

pkg_check_modules(physfs REQUIRED IMPORTED_TARGET physfs)
add_executable(read_benchmark read_benchmark.cpp)
target_link_libraries(read_benchmark PRIVATE
  benchmark::benchmark DataBuild::bundles DataBuild::client PkgConfig::physfs)

add_library(weapon_plugin MODULE ${PROJECT_SOURCE_DIR}/examples/armory/plugin/weapon_builder.cpp)
target_link_libraries(weapon_plugin PRIVATE DataBuild::sdk)
set_target_properties(weapon_plugin PROPERTIES
  PREFIX "" SUFFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
