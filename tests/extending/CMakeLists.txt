databuild_test(extending databuild_command)

# The example's plug-in and game. tests/install builds them again, against the installed package.
add_library(weapon_builder MODULE ${PROJECT_SOURCE_DIR}/examples/armory/plugin/weapon_builder.cpp)
target_link_libraries(weapon_builder PRIVATE DataBuild::sdk)
set_target_properties(weapon_builder PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
# The same plug-in, with a shared library of its own beside it.
add_library(weapon_rules SHARED plugin/weapon_rules.cpp)
add_library(linked_builder MODULE ${PROJECT_SOURCE_DIR}/examples/armory/plugin/weapon_builder.cpp)
target_link_libraries(linked_builder PRIVATE DataBuild::sdk -Wl,--no-as-needed weapon_rules)
set_target_properties(weapon_rules linked_builder PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
add_executable(show_weapon ${PROJECT_SOURCE_DIR}/examples/armory/game/show_weapon.cpp)
set_target_properties(show_weapon PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
databuild_generate_schema(TARGET show_weapon HEADER game_data.h
  SCHEMAS ${PROJECT_SOURCE_DIR}/examples/armory/schemas/weapon.ddl)
add_executable(list_bundle ${PROJECT_SOURCE_DIR}/examples/armory/game/list_bundle.cpp)
set_target_properties(list_bundle PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(list_bundle PRIVATE DataBuild::bundles)
add_dependencies(extending_test databuild weapon_builder linked_builder)
