databuild_library(ship PUBLIC databuild_compile PRIVATE databuild_package TBB::tbb)
