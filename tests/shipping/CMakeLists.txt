databuild_test(shipping)
add_dependencies(shipping_test databuild)
