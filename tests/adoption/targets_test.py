"""Rules and sidecars may set things for one target."""
import unittest

from art import ArtStudio, Ktx2, data_uri, gltf, noise

PHONE = '[targets.phone]\ntexture = "bc"\n'
CAP = PHONE + '[[rule]]\nmatch = "art/**"\ntargets = ["phone"]\n'
BOTH = ("--targetplatform", "bc,phone")


class Settings(ArtStudio):

    def setUp(self):
        super().setUp()
        self.add({"art/a.png": noise((32, 32)), "b.png": noise((32, 32), 1)})

    def sides(self, file):
        return [Ktx2(self.export(target) / f"{file}.ktx2").size[0] for target in ("bc", "phone")]

    def test_a_rule_caps_one_of_two_like_targets(self):
        self.rules(PHONE)
        self.assertEqual(self.build(*BOTH)["compiled"], 2)
        for side in (8, 16):
            self.rules(CAP + f"texture.max_size = {side}\n")
            self.assertEqual(self.build(*BOTH)["compiled"], 1)
            self.assertEqual((self.sides("art/a.png"), self.sides("b.png")), ([32, side], [32, 32]))
        self.rules(PHONE)
        self.assertEqual(self.build(*BOTH)["compiled"], 0)
        self.assertEqual(self.sides("art/a.png"), [32, 32])

    def test_a_sidecars_table_wins_and_explain_says_so(self):
        self.rules(CAP + "texture.max_size = 8\ntexture.mips = false\n")
        self.add({"art/a.png.meta": "texture.max_size = 16\n[targets.phone]\ntexture.max_size = 4",
                  "m.gltf": gltf({"normal": "art/a.png"})})
        self.assertEqual(self.sides("art/a.png"), [16, 4])
        found = self.explain("art/a.png", "--targetplatform", "phone")
        self.assertEqual((found["state"], found["facts"]["width"]), ("compiled", 4))
        self.assertEqual(found["size"], (self.top / "phone/art/a.png.ktx2").stat().st_size)
        line = (self.game / "databuild.toml").read_text().count("\n")
        self.assertEqual(
            [found["origins"][name] for name in ("max_size", "mips", "normal_map", "quality")],
            ["art/a.png.meta:3", f"databuild.toml:{line}", "its use as normal", "default"])
        self.assertIn("texture.max_size = 16 (art/a.png.meta:1)", self.must("explain", "art/a.png"))

    def test_embedded_images_follow_their_model(self):
        self.rules(CAP + "texture.max_size = 8\n")
        self.add({"art/m.gltf": gltf({"baseColor": data_uri(noise((32, 32)))})})
        self.assertEqual(self.sides("art/m.gltf~0"), [32, 8])

    def test_a_requirement_binds_its_targets_alone(self):
        self.rules(CAP + 'require = "width <= 16"\n')
        self.build()
        self.assertIn("width is 32", self.refused("--compile", "all", "--targetplatform", "phone"))
        self.rules(PHONE + '[[rule]]\nmatch = "*.png"\nrequire = "width <= 16"\n'
                   '[[rule]]\nmatch = "*.png"\ntargets = "phone"\nrequire = "width <= 32"\n')
        self.build("--targetplatform", "phone")
        self.assertIn("width is 32", self.refused("--compile", "all"))

    def test_mistakes_are_named(self):
        for sidecar, said in (("[targets.phones]\ntexture.mips = false", "did you mean 'phone'?"),
                              ('[targets.phone]\nstage = "development"', "same for every target"),
                              ('targets = ["phone"]', "[targets.mobile]")):
            self.rules(PHONE)
            self.add({"b.png.meta": sidecar})
            self.assertIn(said, self.refused("--compile", "all"))


if __name__ == "__main__":
    unittest.main()
