cmake_minimum_required(VERSION 3.25)
project(DataBuild VERSION 0.1.0 DESCRIPTION "Incremental data-build tool for games" LANGUAGES C CXX)

option(DATABUILD_TESTS "Build the tests, which need `scripts/setup test`" OFF)
option(DATABUILD_PROGRAMS "Build the programs, and not only what games link" ON)
option(DATABUILD_BENCHMARKS "Build the load benchmark, which needs its peers' libraries" OFF)

include(GNUInstallDirs)
include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/layers.cmake)
include(cmake/DataBuildSchema.cmake)

# Bottom layer first.
add_subdirectory(core)
add_subdirectory(formats)
add_subdirectory(runtime)
if(DATABUILD_PROGRAMS)
  foreach(layer proto monitoring store schema builders manifests remote repository databuild worker)
    add_subdirectory(${layer})
  endforeach()
endif()

if(WIN32)
  include(cmake/windows/packaging.cmake)
elseif(DATABUILD_PROGRAMS)
  include(cmake/packaging.cmake)
endif()

if(DATABUILD_TESTS)
  enable_testing()
  # The other tests run on Linux, and those of tests/windows start Wine from there.
  if(WIN32)
    add_subdirectory(tests/platform)
  else()
    add_subdirectory(tests)
  endif()
endif()

if(DATABUILD_BENCHMARKS)
  add_subdirectory(benchmarks/programs)
endif()
