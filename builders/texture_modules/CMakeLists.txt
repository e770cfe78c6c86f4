# Few images need these libraries, so only the job of such an image loads them.
pkg_check_modules(lcms REQUIRED IMPORTED_TARGET lcms2)
find_package(OpenEXR REQUIRED CONFIG)
databuild_module(exr FOLDERS exr LIBRARIES databuild_core OpenEXR::OpenEXR)
databuild_module(profiles FOLDERS profiles LIBRARIES databuild_core PkgConfig::lcms)
add_dependencies(databuild_texture databuild_exr databuild_profiles)
