databuild_test(client DataBuild::client)
add_dependencies(client_test databuild databuild-worker)

add_subdirectory(${PROJECT_SOURCE_DIR}/examples/viewer viewer)
# Debian's, which has Pillow.
add_test(NAME Viewer.DrawsAModelAndReloadsIt
  COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/viewer_test.py ${PROJECT_BINARY_DIR}/bin)
set_tests_properties(Viewer.DrawsAModelAndReloadsIt PROPERTIES TIMEOUT 900)
