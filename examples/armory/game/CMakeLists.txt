cmake_minimum_required(VERSION 3.25)
project(ArmoryGame LANGUAGES CXX)

find_package(DataBuild REQUIRED COMPONENTS bundles)

add_executable(show_weapon show_weapon.cpp)
databuild_generate_schema(TARGET show_weapon HEADER game_data.h SCHEMAS ../schemas/weapon.ddl)

add_executable(list_bundle list_bundle.cpp)
target_link_libraries(list_bundle PRIVATE DataBuild::bundles)
