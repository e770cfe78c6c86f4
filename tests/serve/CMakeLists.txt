databuild_test(serve databuild_formats)
add_dependencies(serve_test databuild databuild-worker)
databuild_python_test(HeldUp held_up_test.py
  BesideACompile BesideTheCommandLine InAWorkspace BesideAnImport)
