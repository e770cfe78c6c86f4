databuild_library(manifests
  PUBLIC databuild_bundles databuild_formats databuild_store
  PRIVATE OpenSSL::Crypto PkgConfig::zstd TBB::tbb)
