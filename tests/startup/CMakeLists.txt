databuild_preload(cleanup_witness cleanup_witness.c)
target_link_libraries(cleanup_witness PRIVATE OpenSSL::Crypto)

databuild_test(startup)
target_compile_definitions(startup_test PRIVATE WITNESS="$<TARGET_FILE:cleanup_witness>")
