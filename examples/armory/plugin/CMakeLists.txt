cmake_minimum_required(VERSION 3.25)
project(Armory LANGUAGES CXX)

find_package(DataBuild REQUIRED COMPONENTS sdk)

add_library(weapon_builder MODULE weapon_builder.cpp)
target_link_libraries(weapon_builder PRIVATE DataBuild::sdk)
