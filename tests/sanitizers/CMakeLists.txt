add_executable(planted_fault planted_fault.cpp)
set_target_properties(planted_fault PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_library(sanitizer_setup OBJECT setup.c)
# It runs while a sanitizer starts.
target_compile_options(sanitizer_setup PRIVATE -fno-sanitize=all)
target_compile_definitions(sanitizer_setup PRIVATE
  REPORTS="${PROJECT_BINARY_DIR}/reports" SUPPRESSIONS="${CMAKE_CURRENT_SOURCE_DIR}/thread.supp")

function(add_sanitizer_setup folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "EXECUTABLE")
      target_sources(${target} PRIVATE $<TARGET_OBJECTS:sanitizer_setup>)
    endif()
  endforeach()
  get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(subfolder IN LISTS subfolders)
    add_sanitizer_setup(${subfolder})
  endforeach()
endfunction()

if(DATABUILD_SANITIZE)
  cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL add_sanitizer_setup ${PROJECT_SOURCE_DIR})
endif()
