databuild_test(client DataBuild::client)
add_dependencies(client_test databuild databuild-worker)

add_subdirectory(${PROJECT_SOURCE_DIR}/examples/viewer viewer)
# Debian's, which has Pillow.
add_test(NAME Viewer.DrawsAModelAndReloadsIt
  COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/viewer_test.py ${PROJECT_BINARY_DIR}/bin)
# Mesa leaks, and is unloaded before a suppression could name it.
set_tests_properties(Viewer.DrawsAModelAndReloadsIt PROPERTIES TIMEOUT 900
  ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)
