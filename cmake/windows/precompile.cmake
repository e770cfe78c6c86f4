# As CMAKE_PROJECT_INCLUDE, has another project's PRECOMPILE_TARGETS share PRECOMPILE_HEADERS, which
# halves their build.
function(precompile_headers)
  list(TRANSFORM PRECOMPILE_HEADERS REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
  foreach(target IN LISTS PRECOMPILE_TARGETS)
    target_precompile_headers(${target} PRIVATE ${PRECOMPILE_HEADERS})
  endforeach()
endfunction()
if(PROJECT_IS_TOP_LEVEL)
  cmake_language(DEFER CALL precompile_headers)
endif()
