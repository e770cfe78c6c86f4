find_library(SQUISH_LIBRARY squish REQUIRED)
databuild_test(texture databuild_texture ${SQUISH_LIBRARY})
