databuild_preload(work_counter work_counter.cpp)
target_compile_options(work_counter PRIVATE -fno-builtin -U_FORTIFY_SOURCE)

databuild_python_test(Reshipping remembered_test.py AfterAPass Folders)
databuild_python_test(Reshipping work_test.py Edits Shapes)
