databuild_python_test(Manual manual_test.py ManPage Completion Reference)
