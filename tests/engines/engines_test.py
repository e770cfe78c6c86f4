"""Stock engines draw an export as they draw its sources, with no rule in the project."""
import shutil
import unittest

from browser import BrowserTest, difference
from PIL import Image
from programs import CHECKOUT, must, write_files

PROJECT = """[project]
name = "game"
[targets.web]
texture = "web"
[targets.bc]
texture = "bc"
[targets.astc]
texture = "astc"
"""
ENGINES = {"web": ("three", "babylon"), "bc": ("three",), "astc": ("three",)}
# The most that a picture may differ, as a mean out of 255.
BOUNDS = {"web": 1.5, "bc": 4, "astc": 4}


class EngineTest(BrowserTest):

    def project(self, name, assets, rules=""):
        folder = self.site / name
        shutil.copytree(assets, folder / "assets", copy_function=shutil.copyfile)
        write_files(folder, {"databuild.toml": PROJECT + rules})
        return folder

    def differences(self, folder, targets):
        """By target, engine and model."""
        found = {}
        sources = {}
        for target in targets:
            must(folder, "export", target, "--targetplatform", target)
            for engine in ENGINES[target]:
                for model in sorted(folder.glob("assets/models/*.gl[bt]*")):
                    if (engine, model) not in sources:
                        sources[engine, model] = self.render(engine, model)
                    name = model.name.removesuffix(".glb") + ".glb"
                    built = self.render(engine, folder / target / "models" / name)
                    found[target, engine, model.name] = difference(built, sources[engine, model])
        return found

    def assert_alike(self, folder, targets, models):
        found = self.differences(folder, targets)
        self.assertEqual(len({model for _, _, model in found}), models)
        for target in targets:
            for engine in ENGINES[target]:
                worst = max((value, key) for key, value in found.items()
                            if key[:2] == (target, engine))
                print(f"{folder.name}, {target}, {engine}: at most {worst[0]:.2f}, {worst[1][2]}")
                self.assertLess(worst[0], BOUNDS[target], worst[1])


class RealGames(EngineTest):

    def test_every_model(self):
        data = CHECKOUT.parent / "shared/data"
        if not data.is_dir():
            self.skipTest("../shared/data is absent")
        for game, models in (("platformer", 15), ("shooter", 10)):
            self.assert_alike(self.project(game, data / game), ("web", "bc"), models)


class Materials(EngineTest):
    ASSETS = CHECKOUT / "examples/web/assets"

    def test_external_maps_and_cut_outs(self):
        self.assert_alike(self.project("yard", self.ASSETS), ("web", "bc", "astc"), 3)

    def test_sizes_that_are_not_whole_blocks(self):
        folder = self.project("odd", self.ASSETS)
        for name, size in (("crate", (150, 99)), ("crate_n", (130, 130)), ("crate_orm", (30, 30))):
            path = folder / f"assets/models/textures/{name}.png"
            Image.open(path).resize(size).save(path)
        self.assert_alike(folder, ("bc",), 3)

    def test_the_bound_sees_maps_that_are_built_as_colour(self):
        rule = '[[rule]]\nmatch = "*.png"\ntexture.color_space = "srgb"\n'
        found = self.differences(self.project("wrong", self.ASSETS, rule), ("bc",))
        self.assertGreater(found["bc", "three", "crate.gltf"], 2 * BOUNDS["bc"])


if __name__ == "__main__":
    unittest.main()
