pkg_check_modules(assimp REQUIRED IMPORTED_TARGET assimp)
databuild_module(assimp FOLDERS . LIBRARIES databuild_model PkgConfig::assimp)
