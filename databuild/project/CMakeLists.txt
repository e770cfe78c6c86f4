pkg_check_modules(tomlplusplus REQUIRED IMPORTED_TARGET tomlplusplus)
databuild_library(project
  PUBLIC databuild_builders databuild_schema
  PRIVATE PkgConfig::tomlplusplus databuild_raw databuild_texture databuild_model databuild_shader
          databuild_material databuild_sound databuild_strings databuild_data databuild_command databuild_package)
