pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
databuild_library(serve FOLDERS feedback http live page page/forms page/packages page/previews page/release
  PUBLIC databuild_upkeep
  PRIVATE databuild_package databuild_texture OpenSSL::SSL PkgConfig::httplib TBB::tbb)
databuild_module(http FOLDERS http/curl LIBRARIES databuild_curl)

file(GLOB web_files CONFIGURE_DEPENDS page/web/*.html page/web/*.css page/web/*.js page/web/*.svg)
set(three ${CMAKE_CURRENT_SOURCE_DIR}/page/libraries/node_modules/three)
if(NOT EXISTS ${three})
  message(FATAL_ERROR "The web page needs three.js. Run `scripts/setup build`, or "
    "`npm ci --ignore-scripts` in databuild/serve/page/libraries.")
endif()
foreach(file LICENSE build/three.core.js build/three.module.js)
  list(APPEND web_files ${three}/${file})
endforeach()
foreach(addon controls/OrbitControls libs/meshopt_decoder.module loaders/GLTFLoader
              utils/BufferGeometryUtils utils/SkeletonUtils)
  list(APPEND web_files ${three}/examples/jsm/${addon}.js)
endforeach()
add_custom_command(OUTPUT web_files.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${web_files}" -DOUTPUT=web_files.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/page/embed.cmake
  DEPENDS ${web_files} page/embed.cmake VERBATIM)
target_sources(databuild_serve PRIVATE web_files.cpp)
set_source_files_properties(web_files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
