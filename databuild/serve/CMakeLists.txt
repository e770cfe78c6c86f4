pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
databuild_library(serve FOLDERS feedback http live page page/forms page/packages page/previews page/release
  PUBLIC databuild_upkeep
  PRIVATE databuild_package databuild_texture OpenSSL::SSL PkgConfig::httplib TBB::tbb)
databuild_module(http FOLDERS http/curl LIBRARIES databuild_curl)

file(GLOB web_files CONFIGURE_DEPENDS page/web/*.html page/web/*.css page/web/*.js page/web/*.svg)
add_custom_command(OUTPUT web_files.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${web_files}" -DOUTPUT=web_files.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/page/embed.cmake
  DEPENDS ${web_files} page/embed.cmake VERBATIM)
target_sources(databuild_serve PRIVATE web_files.cpp)
