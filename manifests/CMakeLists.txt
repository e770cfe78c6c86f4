databuild_library(manifests FOLDERS bundles gate packages patches reports
  PUBLIC databuild_bundles databuild_formats databuild_store
  PRIVATE OpenSSL::Crypto PkgConfig::zstd TBB::tbb)
find_package(ZLIB REQUIRED)
target_link_libraries(databuild_manifests PRIVATE PkgConfig::utf8proc ZLIB::ZLIB)
