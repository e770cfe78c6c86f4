databuild_test(serve databuild_formats)
add_dependencies(serve_test databuild databuild-worker)
