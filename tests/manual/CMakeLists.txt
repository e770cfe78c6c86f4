databuild_python_test(Manual manual_test.py ManPage Completion Reference)
databuild_python_test(Manual tutorial_test.py Tutorial)
