databuild_library(move PUBLIC databuild_graph)
