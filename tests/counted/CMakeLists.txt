databuild_preload(call_counter call_counter.cpp)
target_compile_options(call_counter PRIVATE -fno-builtin)

add_library(chain_plugin MODULE chain_plugin.cpp)
target_link_libraries(chain_plugin PRIVATE DataBuild::sdk)
set_target_properties(chain_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

databuild_python_test(Counted counted_test.py Bundles Moves Chains)
databuild_python_test(ServedLinks links_test.py Cost Changes)
