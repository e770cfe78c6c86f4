databuild_python_test(Limits limits_test.py Assets ProjectFiles Escapes Requests)
