databuild_python_test(Atlas atlas_test.py Packing Guards)
databuild_python_test(Font font_test.py Glyphs)
databuild_python_test(Spreadsheet spreadsheet_test.py Rows Locales)
databuild_python_test(Derived derived_test.py Everywhere)
