databuild_python_test(ImageSources sources_test.py Tiff Psd Webp Exr Profiles Damage)
databuild_python_test(Containers containers_test.py Kept Converted InModels ModelsInThree)
databuild_python_test(Composed composed_test.py Cubes Layers Channels Files InThree)
databuild_python_test(Bc6h bc6h_test.py Encoder)
