# databuild_generate_schema(TARGET name HEADER game_data.h SCHEMAS a.ddl ...
#                           [ENVIRONMENT shipping] [TARGETPLATFORM name])
#
# Generates HEADER from the schemas, again whenever one changes. TARGET, which exists already, and
# whatever links it can then include HEADER. List imported schemas too. With ENVIRONMENT, the
# header names no field that the environment strips.
function(databuild_generate_schema)
  cmake_parse_arguments(PARSE_ARGV 0 ARG "" "TARGET;HEADER;ENVIRONMENT;TARGETPLATFORM" "SCHEMAS")
  if(NOT ARG_TARGET OR NOT ARG_HEADER OR NOT ARG_SCHEMAS OR ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: databuild_generate_schema(TARGET name HEADER file.h SCHEMAS file.ddl...)")
  endif()

  set(schemas)
  foreach(schema IN LISTS ARG_SCHEMAS)
    cmake_path(ABSOLUTE_PATH schema NORMALIZE)
    list(APPEND schemas "${schema}")
  endforeach()
  set(flags)
  if(ARG_ENVIRONMENT)
    list(APPEND flags --environment "${ARG_ENVIRONMENT}")
  endif()
  if(ARG_TARGETPLATFORM)
    list(APPEND flags --targetplatform "${ARG_TARGETPLATFORM}")
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${ARG_TARGET}_generated")
  set(header "${folder}/${ARG_HEADER}")
  cmake_path(GET header PARENT_PATH header_folder)

  # The header keeps its time when its text is the same, so a comment recompiles nothing.
  add_custom_command(
    OUTPUT "${header}.new"
    BYPRODUCTS "${header}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${header_folder}"
    COMMAND DataBuild::databuild schema cpp ${flags} --out "${header}.new" ${schemas}
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${header}.new" "${header}"
    DEPENDS DataBuild::databuild ${schemas}
    COMMENT "Generating ${ARG_HEADER}"
    VERBATIM)
  string(MAKE_C_IDENTIFIER "${ARG_TARGET}_${ARG_HEADER}" step)
  add_custom_target(${step} DEPENDS "${header}.new")
  add_dependencies(${ARG_TARGET} ${step})

  get_target_property(type ${ARG_TARGET} TYPE)
  set(scope PUBLIC)
  if(type STREQUAL "INTERFACE_LIBRARY")
    set(scope INTERFACE)
  endif()
  target_include_directories(${ARG_TARGET} ${scope} "$<BUILD_INTERFACE:${folder}>")
  # Not target_link_libraries, whose two forms cannot be mixed on one target.
  set_property(TARGET ${ARG_TARGET} APPEND PROPERTY INTERFACE_LINK_LIBRARIES DataBuild::runtime)
  if(scope STREQUAL "PUBLIC")
    set_property(TARGET ${ARG_TARGET} APPEND PROPERTY LINK_LIBRARIES DataBuild::runtime)
  endif()
endfunction()
