# The program, and what find_package(DataBuild) gives: DataBuild::databuild, DataBuild::client,
# DataBuild::runtime and DataBuild::bundles for games, and DataBuild::sdk for plug-ins.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/DataBuild)

add_library(databuild_sdk INTERFACE)
add_library(DataBuild::sdk ALIAS databuild_sdk)
target_link_libraries(databuild_sdk INTERFACE databuild_core)
set_target_properties(databuild_sdk PROPERTIES EXPORT_NAME sdk)

# Separate sets, so that a game needs only the libraries of what it links.
install(TARGETS databuild databuild_client databuild_runtime EXPORT DataBuildTargets)
install(TARGETS databuild-worker)
install(TARGETS databuild_sdk databuild_core EXPORT DataBuildSdkTargets)
install(TARGETS databuild_bundles EXPORT DataBuildBundlesTargets)
foreach(set DataBuildTargets DataBuildBundlesTargets DataBuildSdkTargets)
  install(EXPORT ${set} NAMESPACE DataBuild:: DESTINATION ${package_folder})
endforeach()

set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/databuild)
install(DIRECTORY core formats runtime DESTINATION ${header_folder}
  FILES_MATCHING PATTERN *.h PATTERN client EXCLUDE PATTERN curl EXCLUDE PATTERN linux EXCLUDE
  PATTERN windows EXCLUDE)
install(FILES runtime/client/databuild_client.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES builders/derived_builder.h DESTINATION ${header_folder}/builders)

write_basic_package_version_file(DataBuildConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/DataBuildConfig.cmake cmake/DataBuildSchema.cmake
  ${PROJECT_BINARY_DIR}/DataBuildConfigVersion.cmake DESTINATION ${package_folder})

# Relative to the file itself, so that an installation can be moved.
file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/databuild-client.pc.in databuild-client.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/databuild-client.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
