foreach(suite Browsing Previews Editing LiveBuild Workspace)
  add_test(NAME Page.${suite}
    COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/page_test.py ${suite})
  set_tests_properties(Page.${suite} PROPERTIES
    ENVIRONMENT DATABUILD=$<TARGET_FILE:databuild> TIMEOUT 900)
endforeach()
