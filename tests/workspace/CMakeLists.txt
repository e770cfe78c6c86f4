databuild_test(workspace)
add_dependencies(workspace_test databuild databuild-worker)
