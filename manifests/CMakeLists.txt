databuild_library(manifests FOLDERS bundles gate packages patches reports
  PUBLIC databuild_bundles databuild_formats databuild_store
  PRIVATE OpenSSL::Crypto PkgConfig::utf8proc PkgConfig::zstd TBB::tbb)

pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)
databuild_module(archives FOLDERS gate/archives LIBRARIES databuild_core PkgConfig::archive)
