databuild_library(upkeep PUBLIC databuild_build PRIVATE TBB::tbb)
