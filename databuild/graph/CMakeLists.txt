databuild_library(graph
  PUBLIC databuild_jobs databuild_source databuild_manifests
  PRIVATE databuild_package TBB::tbb)
