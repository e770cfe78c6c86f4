# What scripts/build-windows puts in the zip.
include(CMakePackageConfigHelpers)
list(GET CMAKE_FIND_ROOT_PATH 0 libraries)
set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/databuild)

install(TARGETS databuild_client)
install(FILES ${PROJECT_BINARY_DIR}/libdatabuild_static.a TYPE LIB)
install(FILES runtime/client/databuild_client.h TYPE INCLUDE)
install(DIRECTORY formats runtime DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/databuild
  FILES_MATCHING PATTERN *.h PATTERN client EXCLUDE)
write_basic_package_version_file(DataBuildConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/windows/DataBuildConfig.cmake cmake/DataBuildSchema.cmake
  ${PROJECT_BINARY_DIR}/DataBuildConfigVersion.cmake
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/DataBuild)

install(FILES README.md LICENSE DESTINATION ${doc_folder})
install(DIRECTORY docs examples DESTINATION ${doc_folder} PATTERN .databuild EXCLUDE)
install(DIRECTORY ${libraries}/share/notices/ DESTINATION ${doc_folder}/third-party)
foreach(package gcc-mingw-w64-base mingw-w64-common)
  install(FILES /usr/share/doc/${package}/copyright
    DESTINATION ${doc_folder}/third-party RENAME ${package}.txt OPTIONAL)
endforeach()
# The notices refer to these.
install(DIRECTORY /usr/share/common-licenses/ DESTINATION ${doc_folder}/third-party/common-licenses
  FILES_MATCHING REGEX "(Apache|GPL|MPL)-[0-9.]+$")

if(NOT DATABUILD_PROGRAMS)
  return()
endif()
install(TARGETS databuild databuild-worker)
install(FILES databuild/serve/page/libraries/node_modules/three/LICENSE
  DESTINATION ${doc_folder}/third-party RENAME three.txt)
file(GLOB dlls ${libraries}/bin/*.dll)
foreach(name libgcc_s_seh-1 libstdc++-6 libwinpthread-1)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${name}.dll
    OUTPUT_VARIABLE dll OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  list(APPEND dlls ${dll})
endforeach()
install(FILES ${dlls} TYPE BIN)
install(CODE "file(GLOB dlls \${CMAKE_INSTALL_PREFIX}/bin/*.dll)
  execute_process(COMMAND ${CMAKE_STRIP} --strip-unneeded \${dlls} COMMAND_ERROR_IS_FATAL ANY)")
