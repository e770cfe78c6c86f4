databuild_test(data databuild_data)
add_dependencies(data_test databuild)
