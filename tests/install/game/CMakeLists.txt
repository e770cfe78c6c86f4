cmake_minimum_required(VERSION 3.25)
project(Game LANGUAGES C)

find_package(DataBuild REQUIRED)
add_executable(game game.c)
target_link_libraries(game PRIVATE DataBuild::client)
