databuild_python_test(Fbx fbx_test.py Scenes Takes Images Faults Collada Blender RealFiles)
databuild_python_test(Compact compact_test.py Reading Writing Lods)
get_property(tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${tests} PROPERTIES
  ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_append:${PROJECT_SOURCE_DIR}/tests/adoption)
