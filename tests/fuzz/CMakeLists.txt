# Only compiled here, for the warnings and clang-tidy. scripts/fuzz links them, from libfuzzer/.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(fuzzers OBJECT ${sources})
target_link_libraries(fuzzers PRIVATE databuild_core)
target_compile_definitions(fuzzers PRIVATE DATABUILD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_include_directories(fuzzers PRIVATE ${PROJECT_BINARY_DIR}/tests/binary/binary_test_generated)
add_dependencies(fuzzers binary_test_every_kind_h)
set_target_properties(fuzzers PROPERTIES UNITY_BUILD OFF)
