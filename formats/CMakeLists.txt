pkg_check_modules(tomlplusplus REQUIRED IMPORTED_TARGET tomlplusplus)
databuild_library(formats PUBLIC databuild_core PRIVATE PkgConfig::tomlplusplus)
# As for core.
set_target_properties(databuild_formats PROPERTIES UNITY_BUILD OFF)
