databuild_python_test(StockEngines engines_test.py RealGames Materials)
databuild_python_test(Pixi pixi_test.py Sprites)
databuild_python_test(WebExample example_test.py Playing)
