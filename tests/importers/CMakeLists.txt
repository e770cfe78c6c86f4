databuild_python_test(Importers importers_test.py Outputs Inputs Faults Persistence Hidden Sharing)
databuild_python_test(Importers storm_test.py RandomEdits)
databuild_python_test(Importers ship_storm_test.py ShippedEdits)
databuild_python_test(Importers examples_test.py Examples)
