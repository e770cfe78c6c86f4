# `cmake --install build`, and `cpack --config build/CPackConfig.cmake` for a .deb and a .tar.gz.
set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/databuild)

include(${CMAKE_CURRENT_LIST_DIR}/sdk.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/manual.cmake)
install(FILES worker/databuild-worker.service DESTINATION lib/systemd/system)
install(FILES README.md DESTINATION ${doc_folder})
install(FILES LICENSE DESTINATION ${doc_folder})
install(FILES LICENSE DESTINATION ${doc_folder} RENAME copyright)
install(DIRECTORY docs examples DESTINATION ${doc_folder} PATTERN .databuild EXCLUDE)

# Code of these Debian packages is inside the program, by static link or from headers, so their
# notices travel with it.
set(embedded_packages
  glslang-dev libcli11-dev libfmt-dev libshaderc-dev libspirv-cross-c-shared-dev libtbb-dev
  libtomlplusplus-dev spirv-tools
  # For the decoder that three.js brings.
  libmeshoptimizer-dev)
list(TRANSFORM embedded_packages REPLACE "(.+)" "/usr/share/doc/\\1/copyright"
  OUTPUT_VARIABLE notices)
list(APPEND embedded_packages Apache-2.0)
list(APPEND notices /usr/share/common-licenses/Apache-2.0)
foreach(name notice IN ZIP_LISTS embedded_packages notices)
  if(EXISTS ${notice})
    file(REAL_PATH ${notice} notice)
    install(FILES ${notice} DESTINATION ${doc_folder}/third-party RENAME ${name}.txt)
  else()
    install(CODE "message(WARNING \"${notice} is missing: add that notice before distributing\")")
  endif()
endforeach()
install(FILES databuild/serve/page/libraries/node_modules/three/LICENSE
  DESTINATION ${doc_folder}/third-party RENAME three.txt)

# Only the .tar.gz has this folder. An RPATH, unlike a RUNPATH, also serves what its libraries need.
set(CPACK_BUNDLED_FOLDER ${CMAKE_INSTALL_LIBDIR}/databuild/bundled)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/bundle_libraries.cmake)
set_target_properties(databuild databuild-worker PROPERTIES
  INSTALL_RPATH $ORIGIN/../${CPACK_BUNDLED_FOLDER})
set_target_properties(databuild_client PROPERTIES INSTALL_RPATH $ORIGIN/databuild/bundled)
set_property(TARGET databuild databuild-worker databuild_client
  APPEND PROPERTY LINK_OPTIONS -Wl,--disable-new-dtags)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME databuild)
set(CPACK_PACKAGE_VENDOR "The DataBuild authors")
set(CPACK_PACKAGE_CONTACT "The DataBuild authors")
set(CPACK_PACKAGE_DESCRIPTION
  "Compiles a game's textures, models, shaders, sounds and strings on every core,
and rebuilds only what a change affects.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_FILE_NAME databuild-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What building a plug-in against the SDK needs.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libfmt-dev, libssl-dev, libutf8proc-dev, libxxhash-dev, pkgconf")
include(CPack)
