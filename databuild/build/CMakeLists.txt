databuild_library(build PUBLIC databuild_source databuild_manifests PRIVATE databuild_package TBB::tbb)
