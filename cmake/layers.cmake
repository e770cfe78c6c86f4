# databuild_library(NAME [FOLDERS sub...] [PUBLIC lib...] [PRIVATE lib...])
# Makes databuild_NAME from the sources of the current folder and of the given subfolders.
function(databuild_library name)
  cmake_parse_arguments(ARG "" "" "FOLDERS;PUBLIC;PRIVATE" ${ARGN})
  list(TRANSFORM ARG_FOLDERS APPEND "/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${ARG_FOLDERS})
  add_library(databuild_${name} STATIC ${sources})
  target_include_directories(databuild_${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/databuild>)
  set_target_properties(databuild_${name} PROPERTIES EXPORT_NAME ${name})
  add_library(DataBuild::${name} ALIAS databuild_${name})
  target_compile_features(databuild_${name} PUBLIC cxx_std_20)
  target_link_libraries(databuild_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# Adds every subfolder of the current one that has a CMakeLists.txt.
function(databuild_add_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# databuild_module(NAME FOLDERS sub... LIBRARIES lib...)
# Makes libdatabuild_NAME.so or .dll, which a program loads only for the commands that need it.
function(databuild_module name)
  cmake_parse_arguments(ARG "" "" "FOLDERS;LIBRARIES" ${ARGN})
  list(TRANSFORM ARG_FOLDERS APPEND "/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS ${ARG_FOLDERS})
  add_library(databuild_${name} MODULE ${sources})
  target_link_libraries(databuild_${name} PRIVATE ${ARG_LIBRARIES})
  target_link_options(databuild_${name} PRIVATE -Wl,--no-undefined -Wl,--exclude-libs,ALL)
  set_target_properties(databuild_${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin CXX_VISIBILITY_PRESET hidden)
  install(TARGETS databuild_${name}
    LIBRARY DESTINATION $<IF:$<PLATFORM_ID:Windows>,${CMAKE_INSTALL_BINDIR},${CMAKE_INSTALL_LIBDIR}/databuild>)
endfunction()
