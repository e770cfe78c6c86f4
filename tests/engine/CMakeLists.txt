databuild_test(engine)
add_dependencies(engine_test databuild)
