include(${CMAKE_CURRENT_LIST_DIR}/DataBuildTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/DataBuildSchema.cmake)

# Only plug-ins need these, so their absence fails only a request for the `sdk` component.
foreach(package fmt OpenSSL Threads PkgConfig)
  find_package(${package} QUIET)
endforeach()
if(PkgConfig_FOUND)
  pkg_check_modules(xxhash QUIET IMPORTED_TARGET libxxhash)
  pkg_check_modules(utf8proc QUIET IMPORTED_TARGET libutf8proc)
endif()
if(fmt_FOUND AND OpenSSL_FOUND AND Threads_FOUND AND xxhash_FOUND AND utf8proc_FOUND)
  include(${CMAKE_CURRENT_LIST_DIR}/DataBuildSdkTargets.cmake)
elseif(DataBuild_FIND_REQUIRED_sdk)
  set(DataBuild_FOUND FALSE)
  set(DataBuild_NOT_FOUND_MESSAGE
    "The SDK needs libfmt-dev, libssl-dev, libutf8proc-dev, libxxhash-dev and pkgconf.")
endif()
