if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Most of a file's time goes to the headers and templates that its neighbours have too. Compiling a
# folder's files together pays for those once, so their private names must differ.
option(CMAKE_UNITY_BUILD "Compile each library's files together" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 20)

# Fused multiply-add would make compiled assets depend on the processor.
add_compile_options(-ffp-contract=off -fno-semantic-interposition)
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports std::string concatenation as overlapping (GCC bug 105651).
  add_compile_options(-Wno-restrict)
endif()

set(DATABUILD_SANITIZE "" CACHE STRING "A value for -fsanitize, such as address,undefined")
if(DATABUILD_SANITIZE)
  # Unoptimized, which halves the build and keeps every access.
  set(CMAKE_CXX_FLAGS_RELEASE "-O0 -g1")
  add_compile_options(-fsanitize=${DATABUILD_SANITIZE} -fno-sanitize=vptr -Wno-error)
  add_link_options(-fsanitize=${DATABUILD_SANITIZE})
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD AND NOT WIN32)
  add_link_options(-fuse-ld=mold)
endif()
add_link_options(-Wl,--as-needed)

if(WIN32)
  add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0A00)
  # GCC does not align Windows' stack for AVX (GCC bug 54412).
  add_compile_options(-Wa,-mbig-obj -Wa,-muse-unaligned-vector-move)
  add_compile_options(
    $<$<COMPILE_LANGUAGE:CXX>:--include=${PROJECT_SOURCE_DIR}/core/platform/windows/semaphores.h>)
  # Each thread gets the stack that it has on Linux, which the limits on nesting assume.
  add_link_options(-Wl,--stack,8388608 -Wl,--gc-sections -Wl,--no-insert-timestamp)
  set(OPENSSL_USE_STATIC_LIBS ON)
endif()
