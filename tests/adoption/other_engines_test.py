"""Another engine's files: what they refer to, and what lies beside them."""
import unittest

from art import ArtStudio, gltf, noise
from programs import run
from studio import LATER

GODOT = "[[rule]]\nmatch = \"*.tscn\"\nreference_pattern = 'res://([^\"]+)'\n"
TILED = "[[rule]]\nmatch = [\"*.tmx\", \"*.tsx\"]\nreference_pattern = 'source=\"([^\"]+)\"'\n"
BEVY = '(\n    meta_format_version: "1.0",\n    asset: Load(loader: "ImageLoader"),\n)\n'


def scene(*paths):
    return "[gd_scene]\n" + "".join(f'[ext_resource path="res://{path}"]\n' for path in paths)


class References(ArtStudio):

    def root(self, *roots):
        self.add({"game.package.json": {"roots": list(roots)}})

    def test_a_package_holds_what_a_scene_names(self):
        self.rules(GODOT)
        self.root("levels/one.tscn")
        self.add({"levels/one.tscn": scene("door.tscn", "near.txt", "levels/one.tscn"),
                  "door.tscn": scene("art/door.png", "mesh.bin").encode("utf-16"),
                  "levels/near.txt": "near", "near.txt": "far", "art/door.png": noise(),
                  "mesh.bin": "data", "art/other.png": noise()})
        self.assertEqual(self.shipped(), {"levels/one.tscn", "levels/near.txt", "door.tscn",
                                          "art/door.png", "mesh.bin"})

    def test_a_large_file_has_references_too(self):
        self.rules(GODOT)
        self.root("a.tscn")
        self.add({"a.tscn": " " * (2 << 20) + scene("b.txt"), "b.txt": "b"})
        self.assertEqual(self.shipped(), {"a.tscn", "b.txt"})

    def test_a_list_follows_the_files_that_its_globs_match(self):
        self.root("a.txt")
        self.add({"a.txt": "a", "a.txt.meta": 'references = ["/music/**", "b.txt"]', "b.txt": "b",
                  "music/1.txt": "1", "c.txt": "c"})
        self.assertEqual(self.shipped(), {"a.txt", "b.txt", "music/1.txt"})
        (self.assets / "music/1.txt").unlink()
        self.add({"music/new/2.txt": "2"})
        self.assertEqual(self.shipped(), {"a.txt", "b.txt", "music/new/2.txt"})

    def test_the_gate_follows_them(self):
        self.rules(GODOT)
        self.add({"a.tscn": scene("hero.png"), "hero.png": noise(), "b.txt": "b",
                  "a.tscn.meta": 'stage = "development"'})
        self.assertEqual(self.shipped(), {"b.txt"})
        self.add({"a.tscn": scene("hero.png").encode() + b"\xff"})
        self.assert_no_bundle("a.tscn")
        (self.assets / "a.tscn.meta").unlink()
        self.add({"a.tscn": scene("hero.png"),
                  "later.package.json": {"roots": ["hero.png"], "ships": LATER}})
        self.root("a.tscn")
        self.assert_no_bundle("leak-reach")

    def test_mv_rewrites_each_in_its_own_style_and_reports_a_list(self):
        self.rules(GODOT + TILED)
        self.add({"a.tscn": scene("t.png", "t.png").replace("\n", "\r\n"), "t.png": noise(),
                  "m.tmx": '<image source="t.png"/>', "l.txt": "",
                  "l.txt.meta": 'references = "t.png"'})
        self.must("mv", "a.tscn", "levels/a.tscn")
        self.must("mv", "m.tmx", "maps/m.tmx")
        said = run(self.game, "mv", "t.png", "art/u.png").stderr
        self.assertEqual((self.assets / "levels/a.tscn").read_bytes().decode(),
                         scene("art/u.png", "art/u.png").replace("\n", "\r\n"))
        self.assertEqual((self.assets / "maps/m.tmx").read_text(), '<image source="../art/u.png"/>')
        self.assertRegex(said, r"l\.txt.*not-rewritten(.|\n)*art/u\.png")
        self.assertIn("cannot-rewrite", self.refused("mv", "art/u.png", 'art/"u".png'))

    def test_mistakes_are_named(self):
        self.rules(GODOT)
        self.add({"a.tscn": scene("gone.png")})
        self.assertIn("a.tscn:2:27: error[missing-file]", self.refused("--compile", "all"))
        for pattern, said in (("res://.+", "has no group"), ("(a", "is not valid")):
            self.add({"a.tscn.meta": f"reference_pattern = '{pattern}'"})
            self.assertRegex(self.refused("--compile", "all"), f"a.tscn.meta:1:.*{said}")

    def test_what_is_missing_or_ignored_is_named_from_the_root(self):
        self.rules(GODOT)
        self.add({"a/a.tscn": scene("a/a.gd"), "b/b.tscn": scene("a/a.gd")})
        said = self.refused("--compile", "all")
        self.assertRegex(said, "also named by b/b.tscn:2\n  fix: .*add a/a.gd,")
        self.add({"a/a.gd": "extends Node"})
        settings = self.game / "databuild.toml"
        settings.write_text(settings.read_text().replace("[regions]", 'ignore = "*.gd"\n[regions]'))
        self.assertEqual([each["code"] for each in self.build()["diagnostics"]],
                         ["ignored-file"] * 2)

    def test_a_root_takes_feeders_that_feed_nothing(self):
        model = gltf({})
        model["buffers"][0]["uri"] = "mesh.bin"
        del model["images"], model["textures"]
        self.root("/levels/**")
        self.add({"levels/one.bin": "level", "levels/mesh.bin": bytes(60), "other.bin": "other"})
        self.assertEqual(self.shipped(), {"levels/one.bin", "levels/mesh.bin"})
        self.add({"levels/m.gltf": model})
        self.assertEqual(self.shipped(), {"levels/one.bin", "levels/m.gltf"})
        self.root("/o*")
        self.assertEqual(self.shipped(), {"other.bin"})
        self.assertEqual(self.build()["unused_by_suffix"], {"bin": 1})


class Companions(ArtStudio):

    def test_they_are_passed_over_and_move_with_their_file(self):
        for text in (BEVY, "// Made by hand\n" + BEVY, "<?xml version='1.0'?>"):
            self.start_again()
            self.add({"a.png": noise(), "a.png.meta": text, "a.png.import": "[remap]\n"})
            self.assertEqual(set(self.listed()), {"a.png"})
            self.must("mv", "a.png", "art/b.png")
            self.assertEqual({path.name for path in self.assets.rglob("*.*")},
                             {"b.png", "b.png.meta", "b.png.import"})


if __name__ == "__main__":
    unittest.main()
