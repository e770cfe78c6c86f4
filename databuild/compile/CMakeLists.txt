databuild_library(compile PUBLIC databuild_graph PRIVATE TBB::tbb)
