databuild_test(units databuild_compile TBB::tbb)
