add_subdirectory(project)
add_subdirectory(source)
add_subdirectory(build)
add_subdirectory(cli)
