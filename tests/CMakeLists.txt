find_package(GTest REQUIRED)
include(GoogleTest)

# Tests spend their time in the programs that they run, so compile them quickly instead.
add_compile_options(-O0)

# databuild_test(NAME [lib...]) makes NAME_test from the sources of the current folder.
function(databuild_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE databuild_startup databuild_test_support GTest::gmock_main ${ARGN})
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 900)
endfunction()

# databuild_python_test(NAME FILE suite...) runs each suite of a file that uses support/programs.py.
function(databuild_python_test name file)
  foreach(suite IN LISTS ARGN)
    add_test(NAME ${name}.${suite}
      COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${suite})
    set_tests_properties(${name}.${suite} PROPERTIES TIMEOUT 900 ENVIRONMENT
      "DATABUILD_BIN=${PROJECT_BINARY_DIR}/bin;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support")
  endforeach()
endfunction()

# databuild_preload(NAME FILE) makes a library for LD_PRELOAD, which loads before a sanitizer's runtime.
function(databuild_preload name file)
  add_library(${name} MODULE ${file})
  target_compile_options(${name} PRIVATE -fno-sanitize=all)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

databuild_add_subfolders()
