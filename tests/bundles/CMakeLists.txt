databuild_test(bundles databuild_manifests TBB::tbb)
target_compile_definitions(bundles_test PRIVATE
  INDEPENDENT_READER="${CMAKE_CURRENT_SOURCE_DIR}/independent_reader.py")
add_dependencies(bundles_test databuild)
