databuild_library(sharing PUBLIC databuild_compile PRIVATE TBB::tbb)
