# Run by CPack. Gives the .tar.gz the shared libraries that it needs, with their notices, so that it
# runs on a newer system with nothing installed. The .deb depends on their packages instead.
if(NOT CPACK_GENERATOR STREQUAL "TGZ")
  return()
endif()
set(root ${CPACK_TEMPORARY_DIRECTORY})
file(GLOB programs ${root}/bin/*)
file(GLOB_RECURSE modules ${root}/libdatabuild_*.so)
# The C and C++ libraries of a newer system serve older programs, and must suit its loader.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} MODULES ${modules}
  RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^(ld-linux.*|lib(c|m|mvec|dl|pthread|resolv|rt|gcc_s|stdc[+][+]))[.]so")

set(folder ${root}/${CPACK_BUNDLED_FOLDER})
file(MAKE_DIRECTORY ${folder})
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(REAL_PATH ${library} real)
  file(COPY_FILE ${real} ${folder}/${name})
  # Debian lists a file under /lib or under /usr/lib.
  string(REGEX REPLACE "^/usr" "*" pattern ${real})
  execute_process(COMMAND dpkg-query --search ${pattern} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(COPY_FILE /usr/share/doc/${package}/copyright
      ${root}/share/doc/databuild/third-party/${package}.txt)
  else()
    message(WARNING "${name} has no notice: add it before distributing")
  endif()
endforeach()
file(COPY /usr/share/common-licenses DESTINATION ${root}/share/doc/databuild/third-party)
