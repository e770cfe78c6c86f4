databuild_library(jobs PUBLIC databuild_project PRIVATE TBB::tbb)
