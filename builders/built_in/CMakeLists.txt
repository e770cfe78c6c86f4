databuild_library(built_in
  PUBLIC databuild_builders
  PRIVATE databuild_formats databuild_raw databuild_texture databuild_model databuild_shader
          databuild_material databuild_sound databuild_strings databuild_command databuild_package
          databuild_atlas databuild_font)
# Both programs load these.
add_dependencies(databuild_built_in databuild_assimp databuild_draco)
