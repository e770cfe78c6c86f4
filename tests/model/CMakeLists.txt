databuild_test(model databuild_model)
