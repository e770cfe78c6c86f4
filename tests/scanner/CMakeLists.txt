databuild_test(scanner databuild_manifests PkgConfig::zstd)
# Beside the programs, where it finds the module for archives as they do.
set_target_properties(scanner_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(scanner_test databuild_archives)
