find_package(ZLIB REQUIRED)
databuild_library(test_support PUBLIC databuild_builders GTest::gmock PRIVATE OpenSSL::Crypto ZLIB::ZLIB)
target_compile_definitions(databuild_test_support PRIVATE
  DATABUILD_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  DATABUILD_BINARY_DIR="${PROJECT_BINARY_DIR}")
