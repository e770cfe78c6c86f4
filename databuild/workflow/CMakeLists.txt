databuild_library(workflow PUBLIC databuild_build PRIVATE TBB::tbb)
