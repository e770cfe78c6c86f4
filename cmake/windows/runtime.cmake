# What games link on Windows. Each holds all that it needs, besides the system's own DLLs.
target_link_options(databuild_client PRIVATE -static)
set_target_properties(databuild_client PROPERTIES PREFIX "" IMPORT_PREFIX "" IMPORT_SUFFIX .lib)

# One archive of the client, the bundle reader, and their libraries.
list(GET CMAKE_FIND_ROOT_PATH 0 libraries)
set(static_library ${PROJECT_BINARY_DIR}/libdatabuild_static.a)
set(script "create ${static_library}\n")
foreach(part formats bundles curl core)
  string(APPEND script "addlib $<TARGET_FILE:databuild_${part}>\n")
endforeach()
foreach(part crypto curl fmt icuuc ssl tomlplusplus utf8proc xxhash z zstd)
  string(APPEND script "addlib ${libraries}/lib/lib${part}.a\n")
endforeach()
file(GENERATE OUTPUT static.mri CONTENT "${script}save\n")
add_custom_command(OUTPUT ${static_library}
  COMMAND ${CMAKE_AR} -M < static.mri
  COMMAND ${CMAKE_AR} q ${static_library} $<TARGET_OBJECTS:databuild_client_objects>
  DEPENDS databuild_client ${CMAKE_CURRENT_BINARY_DIR}/static.mri COMMAND_EXPAND_LISTS)
add_custom_target(databuild_static ALL DEPENDS ${static_library})
