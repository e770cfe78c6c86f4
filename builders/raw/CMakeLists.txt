pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

databuild_library(raw PUBLIC databuild_builders PRIVATE PkgConfig::re2)
