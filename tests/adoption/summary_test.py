"""A build says what it did, and what it did not."""
import unittest

from art import ArtStudio, gltf, noise
from programs import run

STRETCHED = '[[rule]]\nmatch = "*.png"\ntexture.format = "bc7"\n'


class Counts(ArtStudio):

    def test_stored_files_are_not_called_compiled(self):
        self.add({"a.png": noise(), "a.tscn": "a", "b.tscn": "b", "c.gd": "c", "LICENSE": "d",
                  "stray.bin": "e", "stray.mtl": ""})
        said = self.must("--compile", "all")
        self.assertIn("5 assets: 1 compiled, 4 stored, 0 reused", said)
        self.assertIn("4 files (2 .tscn, 1 with no suffix, 1 .gd)", said)
        self.assertIn("Left out, as no asset or package names them: 2 files (1 .bin, 1 .mtl)", said)
        (self.assets / "b.tscn").unlink()
        self.add({"c.gd.meta": 'stage = "development"'})
        self.assertEqual(self.build()["stored"], 3)
        self.assertEqual(self.build("--environment", "shipping")["stored_by_suffix"],
                         {"tscn": 1, "": 1})

    def test_quiet_prints_diagnostics_only(self):
        self.add({"a.png": noise()})
        for words in (("--compile", "all"), ("export", self.top / "out")):
            done = run(self.game, "--quiet", *words)
            self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "", ""))
        self.add({"a.png": ""})
        done = run(self.game, "--compile", "all", "--quiet")
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertTrue(done.stderr.startswith("a.png"), done.stderr)


class Warnings(ArtStudio):

    def codes(self, *flags):
        return [each["code"] for each in self.build(*flags)["diagnostics"]]

    def test_a_rule_that_matches_nothing(self):
        self.add({"a.txt": "a"})
        self.rules('[[rule]]\nmatch = "ui/**"\ntexture.mips = false\n')
        self.assertEqual(self.codes(), ["matches-nothing"])
        self.add({"ui/a.png": noise()})
        self.assertEqual(self.codes(), [])
        (self.assets / "ui/a.png").unlink()
        self.assertRegex(self.refused("--compile", "all", "--strict"), r"databuild.toml:\d+.*ui/")
        self.rules('[[rule]]\nmatch = "ui/**"\nwaive = "matches-nothing"\n')
        self.assertEqual(self.codes("--strict"), [])

    def test_a_waiver_is_for_its_files_and_compiles_nothing(self):
        self.add({"a.png": noise((6, 6)), "b.png": noise((6, 6), 1)})
        self.rules(STRETCHED)
        self.assertEqual(self.codes(), ["texture-stretched"] * 2)
        self.rules(STRETCHED + '[[rule]]\nmatch = "a.png"\nwaive = ["texture-stretched"]\n')
        report = self.build()
        self.assertEqual((report["compiled"], [each["path"] for each in report["diagnostics"]]),
                         (0, ["b.png"]))
        self.add({"b.png.meta": 'waive = "texture-stretched"'})
        self.assertEqual(self.codes("--strict"), [])

    def test_errors_and_the_gate_cannot_be_waived(self):
        self.add({"a.png": "", "a.png.meta": 'waive = "texture-empty"'})
        self.assertIn("error[texture-empty]", self.refused("--compile", "all"))
        self.add({"a.png": noise(), "a.png.meta": 'waive = "leak-word"'})
        self.assertIn("cannot be waived", self.refused("--compile", "all"))

    def test_one_missing_file_is_one_diagnostic(self):
        self.add({"a.gltf": gltf({"baseColor": "t.png", "normal": "t.png"}),
                  "b.gltf": gltf({"normal": "t.png"}), "sub/c.gltf": gltf({"normal": "../t.png"}),
                  "d.gltf": gltf({"normal": "u.png"})})
        said = self.refused("--compile", "all")
        self.assertEqual(said.count("missing-file"), 2)
        self.assertRegex(said, r"a.gltf.*'t.png'; also named by b.gltf:1, sub/c.gltf:1\n")


if __name__ == "__main__":
    unittest.main()
