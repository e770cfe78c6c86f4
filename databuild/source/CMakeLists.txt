databuild_library(source PUBLIC databuild_project databuild_store PRIVATE databuild_manifests TBB::tbb)
