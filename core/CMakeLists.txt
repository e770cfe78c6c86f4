if(WIN32)
  set(system windows)
  pkg_check_modules(icu REQUIRED IMPORTED_TARGET GLOBAL icu-uc)
  set(system_libraries PkgConfig::icu bcrypt crypt32 ws2_32 -Wl,--undefined=DataBuildOrderThreadEnd)
else()
  set(system linux)
  # By its real file, so that a plug-in links the SDK without ICU's development package.
  find_package(ICU REQUIRED COMPONENTS uc)
  file(REAL_PATH ${ICU_UC_LIBRARY} icu)
  set(system_libraries ${icu} ${CMAKE_DL_LIBS})
endif()

databuild_library(core FOLDERS platform platform/${system}
  PUBLIC fmt::fmt
  PRIVATE OpenSSL::Crypto PkgConfig::xxhash PkgConfig::utf8proc Threads::Threads ${system_libraries})
file(RELATIVE_PATH module_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/databuild)
set_source_files_properties(platform/module.cpp PROPERTIES
  COMPILE_DEFINITIONS "DATABUILD_MODULE_FOLDER=\"${module_folder}\"")

# For programs only. As objects, since nothing refers to them.
file(GLOB startup CONFIGURE_DEPENDS platform/${system}/startup/*.cpp)
add_library(databuild_startup OBJECT ${startup})
target_link_libraries(databuild_startup PRIVATE OpenSSL::Crypto)
# Or the compiler could turn rounded_math's functions into calls of themselves.
target_compile_options(databuild_startup PRIVATE -fno-builtin)

# A cold build is a seventh faster with mimalloc. A sanitizer brings its own allocator, and on
# Windows a program cannot replace that of its DLLs.
add_library(databuild_allocator INTERFACE)
if(NOT DATABUILD_SANITIZE AND NOT WIN32)
  find_library(MIMALLOC mimalloc REQUIRED)
  add_library(databuild_new OBJECT platform/linux/allocator/allocation.cpp)
  target_link_libraries(databuild_new PRIVATE databuild_core)
  target_link_libraries(databuild_allocator INTERFACE ${MIMALLOC} $<TARGET_OBJECTS:databuild_new>)
endif()

add_subdirectory(curl)

# A game links only the files that it uses, and so needs only their libraries.
set_target_properties(databuild_core PROPERTIES UNITY_BUILD OFF)
