add_library(cleanup_witness MODULE cleanup_witness.c)
# It is also loaded into a program that has no sanitizer.
target_compile_options(cleanup_witness PRIVATE -fno-sanitize=all)
target_link_options(cleanup_witness PRIVATE -fno-sanitize=all)
target_link_libraries(cleanup_witness PRIVATE OpenSSL::Crypto)
set_target_properties(cleanup_witness PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

databuild_test(startup)
target_compile_definitions(startup_test PRIVATE WITNESS="$<TARGET_FILE:cleanup_witness>")
