pkg_check_modules(draco REQUIRED IMPORTED_TARGET draco)
databuild_module(draco FOLDERS . LIBRARIES databuild_model PkgConfig::draco)
