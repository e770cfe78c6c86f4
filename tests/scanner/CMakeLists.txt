databuild_test(scanner databuild_manifests PkgConfig::zstd)
