databuild_python_test(Limits limits_test.py Assets ProjectFiles Escapes Requests)
databuild_python_test(Memory memory_test.py Budget Refusals LargeData LongSounds)
