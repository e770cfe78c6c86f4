databuild_python_test(Hosts hosts_test.py LineEnds WindowsNames)
