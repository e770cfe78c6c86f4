databuild_library(builders PUBLIC databuild_core)
databuild_add_subfolders()
