find_package(Protobuf REQUIRED)
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET GLOBAL grpc++)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
file(GLOB protos CONFIGURE_DEPENDS *.proto)
set(sources)
foreach(proto IN LISTS protos)
  cmake_path(GET proto STEM name)
  set(stem ${generated}/proto/${name})
  add_custom_command(OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h
    COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out=${generated} --grpc_out=${generated}
            --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} ${proto}
    DEPENDS ${proto} VERBATIM)
  list(APPEND sources ${stem}.pb.cc)
  file(STRINGS ${proto} services REGEX "^service ")
  if(services)
    list(APPEND sources ${stem}.grpc.pb.cc)
    # Mostly variants of each call that nothing uses, which take a minute to optimize.
    set_source_files_properties(${stem}.grpc.pb.cc PROPERTIES COMPILE_OPTIONS -O0)
  endif()
endforeach()

# Two libraries, as one process may load both modules, and Protobuf aborts on seeing a file twice.
set(repository_sources ${sources})
list(FILTER repository_sources INCLUDE REGEX "/repository[.][a-z.]+$")
list(REMOVE_ITEM sources ${repository_sources})
add_library(databuild_proto STATIC ${sources})
add_library(databuild_repository_proto STATIC ${repository_sources})
foreach(library databuild_proto databuild_repository_proto)
  target_include_directories(${library} SYSTEM PUBLIC ${generated})
  set_target_properties(${library} PROPERTIES UNITY_BUILD OFF)
  target_compile_options(${library} PRIVATE -w -ffunction-sections)
  target_link_libraries(${library} PUBLIC PkgConfig::grpc protobuf::libprotobuf)
  target_link_options(${library} INTERFACE -Wl,--gc-sections)
endforeach()

databuild_library(transport PUBLIC databuild_core PkgConfig::grpc)
