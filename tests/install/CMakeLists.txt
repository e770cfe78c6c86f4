foreach(form prefix tgz deb)
  add_test(NAME Install.BuildsTheExample/${form}
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${form}
            ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  # Each writes install_manifest.txt in the build folder.
  set_tests_properties(Install.BuildsTheExample/${form} PROPERTIES RESOURCE_LOCK install TIMEOUT 900)
endforeach()
