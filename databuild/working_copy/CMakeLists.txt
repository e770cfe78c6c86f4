databuild_library(working_copy PUBLIC databuild_source databuild_repository PRIVATE TBB::tbb)
