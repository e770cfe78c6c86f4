pkg_check_modules(shaderc REQUIRED shaderc_combined)
pkg_check_modules(spirv_tools REQUIRED SPIRV-Tools)
pkg_check_modules(spirv_cross REQUIRED spirv-cross-c-shared)

# Static, because Debian 12's libshaderc.so has undefined symbols. glslang's own CMake package
# needs its command-line tools, so its archives are listed here, users before what they use.
# SPIRV-Cross's core runs nothing at a start, so it needs no module.
set(archives)
foreach(name shaderc_combined SPIRV glslang MachineIndependent HLSL GenericCodeGen OGLCompiler
             OSDependent SPIRV-Tools-opt SPIRV-Tools spirv-cross-core)
  find_library(${name}_ARCHIVE lib${name}.a HINTS ${shaderc_LIBRARY_DIRS})
  if(${name}_ARCHIVE)
    list(APPEND archives ${${name}_ARCHIVE})
  # glslang 14 has merged these two into the rest.
  elseif(NOT name MATCHES "^(HLSL|OGLCompiler)$")
    message(FATAL_ERROR "lib${name}.a is missing. Run `scripts/setup build`.")
  endif()
endforeach()

databuild_library(shader PUBLIC databuild_builders PRIVATE databuild_formats ${archives} Threads::Threads)
target_include_directories(databuild_shader SYSTEM PRIVATE ${shaderc_INCLUDE_DIRS} ${spirv_tools_INCLUDE_DIRS})
target_compile_definitions(databuild_shader PRIVATE
  DATABUILD_SHADERC_VERSION="${shaderc_VERSION}"
  DATABUILD_SPIRV_CROSS_VERSION="${spirv_cross_VERSION}"
  DATABUILD_SPIRV_TOOLS_VERSION="${spirv_tools_VERSION}")
