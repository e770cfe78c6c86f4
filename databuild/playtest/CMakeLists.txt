databuild_library(playtest PUBLIC databuild_serve PRIVATE TBB::tbb)
