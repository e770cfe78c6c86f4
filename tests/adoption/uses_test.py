"""What a model or a material uses an image for sets its defaults."""
import json
import os
import random
import shutil
import unittest

from art import ArtStudio, Ktx2, data_uri, gltf, image_files, noise, validator_errors
from programs import run
from studio import LATER

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1\n"


class UsesTest(ArtStudio):

    def formats(self, model, material=0):
        files = image_files(self.export() / f"{model}.glb", material)
        return {slot: Ktx2(path).format for slot, path in files.items()}


class Defaults(UsesTest):

    def test_external_and_embedded_maps_are_data(self):
        slots = ("baseColor", "normal", "metallicRoughness", "occlusion", "emissive")
        self.add({f"t{i}.png": noise(seed=i) for i in range(5)})
        self.add({"a.gltf": gltf({slot: f"t{i}.png" for i, slot in enumerate(slots)}),
                  "b.gltf": gltf({slot: data_uri(noise(seed=i)) for i, slot in enumerate(slots)})})
        expected = dict(zip(slots, ("bc1 srgb", "bc5", "bc1", "bc1", "bc1 srgb")))
        self.assertEqual(self.formats("a.gltf"), expected)
        self.assertEqual(self.formats("b.gltf"), expected)
        self.assertEqual(self.build()["diagnostics"], [])

    def test_an_mtls_maps_and_a_materials_slots(self):
        self.add({f"{name}.png": noise() for name in "abcdefg"})
        self.add({"m.obj": "mtllib m.mtl\n" + TRIANGLE,
                  "m.mtl": "newmtl m\nmap_Kd a.png\nmap_Bump b.png\nmap_Pr c.png\n",
                  "m.material.json": {"textures": {"u_detailNormal": "d.png", "albedo": "e.png",
                                                   "ROUGHNESS_MAP": "f.png", "formal": "g.png"}}})
        self.assertEqual([self.texture(f"{name}.png").format for name in "abcdefg"],
                         ["bc1 srgb", "bc5", "bc1", "bc5", "bc1 srgb", "bc1", "bc1 srgb"])

    def test_a_rule_or_sidecar_wins(self):
        self.add({"a.png": noise(), "b.png": noise(), "c.png": noise(),
                  "a.png.meta": 'texture.color_space = "srgb"',
                  "b.png.meta": "texture.normal_map = false",
                  "m.gltf": gltf({"normal": "a.png"}, {"normal": "b.png"}, {"normal": "c.png"})})
        self.rules('[[rule]]\nmatch = "c.png"\ntexture.format = "bc7"\n')
        self.assertEqual([self.texture(f"{name}.png").format for name in "abc"],
                         ["bc1 srgb", "bc1", "bc7"])

    def test_a_use_that_comes_or_goes_rebuilds_the_image(self):
        self.add({"t.png": noise()})
        plain = self.build()["manifests"]
        self.add({"m.gltf": gltf({"normal": "t.png"})})
        self.assertEqual(self.build()["compiled"], 2)
        self.add({"n.gltf": gltf({"normal": "t.png"}, {})})
        self.assertEqual(self.build()["compiled"], 1)
        (self.assets / "m.gltf").unlink()
        self.add({"t.png": noise(seed=1)})
        self.assertEqual(self.texture("t.png").format, "bc5")
        (self.assets / "n.gltf").unlink()
        self.add({"t.png": noise()})
        self.assertEqual(self.build()["manifests"], plain)


class Variants(UsesTest):

    def two_uses(self):
        self.add({"t.png": noise(), "wall.gltf": gltf({"baseColor": "t.png"}),
                  "bumps.gltf": gltf({"normal": "t.png"})})

    def test_uses_that_disagree_get_a_result_each(self):
        self.two_uses()
        self.assertEqual(self.formats("wall.gltf"), {"baseColor": "bc1 srgb"})
        self.assertEqual(self.formats("bumps.gltf"), {"normal": "bc5"})
        self.assertEqual(self.explain("t.png#as-normal")["users"][0]["path"], "bumps.gltf")
        (self.assets / "wall.gltf").unlink()
        self.assertEqual(set(self.listed()), {"t.png", "bumps.gltf"})
        self.assertEqual(self.formats("bumps.gltf"), {"normal": "bc5"})

    def test_within_one_model(self):
        self.add({"t.png": noise()})
        for uri in ("t.png", data_uri(noise())):
            self.add({"m.gltf": gltf({"baseColor": uri, "normal": uri}, {"occlusion": uri})})
            self.assertEqual(self.formats("m.gltf"), {"baseColor": "bc1 srgb", "normal": "bc5"})
            self.assertEqual(self.formats("m.gltf", 1), {"occlusion": "bc1"})
            self.assertEqual(validator_errors([self.export("web") / "m.gltf.glb"]), [])

    def test_uses_that_a_sidecar_makes_agree_share_one(self):
        self.add({"t.png": noise(), "t.png.meta": "texture.normal_map = false",
                  "m.gltf": gltf({"normal": "t.png", "occlusion": "t.png"})})
        self.assertEqual(set(self.listed()), {"t.png", "m.gltf"})

    def test_each_specialization_has_its_own(self):
        self.two_uses()
        self.add({"t@de.png": noise(size=(16, 16))})
        for locale, side in (("en", 8), ("de", 16)):
            files = image_files(self.export("bc", "--locale", locale) / "bumps.gltf.glb")
            self.assertEqual(Ktx2(files["normal"]).size, (side, side))

    def test_a_move_keeps_its_guid_and_encodes_nothing(self):
        self.two_uses()
        before = self.listed()["t.png#as-normal"]
        self.must("mv", "t.png", "art/u.png")
        self.assertEqual(self.build()["compiled"], 2)
        self.assertEqual(self.listed()["art/u.png#as-normal"]["guid"], before["guid"])

    def test_what_guards_the_image_guards_them_all(self):
        self.two_uses()
        self.add({"game.package.json": {"roots": ["bumps.gltf"]},
                  "later.package.json": {"roots": ["wall.gltf"], "private": ["t.png"],
                                         "ships": LATER}})
        self.assert_no_bundle("leak-reach", "t.png#as-normal")
        (self.assets / "later.package.json").unlink()
        self.add({"t.png.meta": 'stage = "development"', "wall.gltf.meta": 'stage = "development"'})
        self.assert_no_bundle("bumps.gltf")

    def test_a_hidden_models_variant_does_not_ship(self):
        self.two_uses()
        self.add({"bumps.gltf.meta": 'stage = "development"'})
        self.assertEqual({name.split(".")[0] + name.partition("#")[2] for name in self.shipped()},
                         {"t", "wall"})


class RandomUses(UsesTest):
    IMAGES = ("a.png", "b.png", "c.png")
    SIDECARS = ("texture.normal_map = false", 'texture.color_space = "linear"',
                'stage = "development"', "[targets.rgba]\ntexture.max_size = 4")

    def edit(self, dice):
        image, model = dice.choice(self.IMAGES), f"m{dice.randrange(3)}.gltf"
        step = dice.randrange(10)
        if step < 4:
            slots = dice.sample(("baseColor", "normal", "occlusion"), dice.randint(1, 2))
            self.add({model: gltf({slot: dice.choice(self.IMAGES) for slot in slots} |
                                  {"alphaMode": dice.choice(("OPAQUE", "MASK"))})})
        elif step < 6:
            self.add({dice.choice((image, image, image.replace(".", "@de."))):
                      noise(seed=dice.randrange(3))})
        elif step < 7:
            self.add({image + ".meta": dice.choice(self.SIDECARS)})
        elif step < 8:
            self.rules(f'[[rule]]\nmatch = "{image}"\n{dice.choice(self.SIDECARS[:2])}\n')
        elif files := sorted(self.assets.iterdir()):
            dice.choice(files).unlink()

    def outcome(self, folder):
        done = run(folder, "--compile", "all", "--json", "--locale", "all",
                   "--targetplatform", "all", "--environment", "all")
        report = json.loads(done.stdout)
        return report["manifests"], report["diagnostics"], report["assets"]

    def test_an_incremental_build_equals_a_clean_one(self):
        for seed in range(int(os.environ.get("DATABUILD_STORM_SEEDS", 3))):
            dice = random.Random(seed)
            self.start_again()
            self.add({name: noise() for name in self.IMAGES})
            for step in range(25):
                for _ in range(dice.randint(1, 2)):
                    self.edit(dice)
                clean = self.top / "clean"
                shutil.rmtree(clean, ignore_errors=True)
                shutil.copytree(self.game, clean, ignore=shutil.ignore_patterns(".databuild"))
                self.assertEqual(self.outcome(self.game), self.outcome(clean), (seed, step))


if __name__ == "__main__":
    unittest.main()
