databuild_library(upkeep PUBLIC databuild_workspace PRIVATE TBB::tbb)
