# Debian 13's pkg-config file has wrong folders.
find_library(DRACO draco REQUIRED)
databuild_module(draco FOLDERS . LIBRARIES databuild_model ${DRACO})
