databuild_test(extending databuild_command)

# The example's plug-in. tests/install builds it again, against the installed package.
add_library(weapon_builder MODULE ${PROJECT_SOURCE_DIR}/examples/armory/plugin/weapon_builder.cpp)
target_link_libraries(weapon_builder PRIVATE DataBuild::sdk)
set_target_properties(weapon_builder PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(extending_test databuild weapon_builder)
