databuild_test(texture databuild_texture ${SQUISH_LIBRARY})
