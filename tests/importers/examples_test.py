"""examples/importers, with the real Pillow and Blender."""
import json
import random
import shutil
import subprocess
import unittest

from importing import Importing
from programs import CHECKOUT, ENVIRONMENT

# Debian's Python has Pillow, and is the one that Blender was built for.
ENVIRONMENT["PATH"] = "/usr/bin:" + ENVIRONMENT["PATH"]
RESIZE = """import bpy
bpy.ops.wm.open_mainfile(filepath="{0}")
bpy.data.objects["Crate"].modifiers["Bevel"].width = {1}
bpy.ops.wm.save_as_mainfile(filepath="{2}")"""


class Examples(Importing):
    def start_again(self):
        shutil.copytree(CHECKOUT / "examples/importers", self.game,
                        ignore=shutil.ignore_patterns(".databuild", "__pycache__"))
        self.map = (self.assets / "maps/cave.tmx").read_text()

    def blend(self, bevel):
        file = self.top / f"{bevel}.blend"
        subprocess.run(["blender", "-b", "--factory-startup", "--python-exit-code", "1",
                        "--python-expr",
                        RESIZE.format(self.assets / "props/crate.blend", bevel, file)],
                       env=ENVIRONMENT, check=True, capture_output=True)
        return file.read_bytes()

    def test_a_map_is_a_level_with_textures_and_a_model(self):
        self.assertEqual(self.problems("--strict"), set())
        rows = self.manifest()
        level = self.read("maps/cave.tmx#map.level.json", "--as-json")
        self.assertEqual(level["layers"][0]["cells"][8:16], [1, 2, 2, 2, 2, 3, 3, 1])
        self.assertEqual(level["props"], [{"model": rows["props/crate.blend#model.glb"]["guid"],
                                           "position": [2.5, 1.5]}])
        self.assertEqual(rows["props/crate.blend#model.glb#planks"]["type"], "Texture")
        self.assertEqual(self.shipped(), {
            "maps/cave.tmx", "maps/cave.tmx#map.level.json", "maps/cave.tmx#minimap.png",
            "maps/cave.tmx#tiles.png", "props/crate.blend#model.glb",
            "props/crate.blend#model.glb#planks"})

    def test_a_fault_in_a_file_is_that_files(self):
        self.add({"maps/odd.tmx": self.map.replace("1,2,2,2,2,2,4", "1,2,2,2,2,2,9"),
                  "props/cut.blend": "BLENDER"})
        found = {(each["path"], each["line"], each["code"]) for each in self.build()["diagnostics"]}
        self.assertEqual(found, {("maps/odd.tmx", 8, "tool-report"),
                                 ("props/cut.blend", 1, "command-failed")})

    def test_random_edits_give_what_a_clean_build_gives(self):
        noise = random.Random(1)
        blends = [self.blend(0.2), self.blend(0.3)]
        tileset = (self.assets / "tilesets/stone.tsx").read_text()
        for step in range(10):
            for _ in range(2):
                path, content = noise.choice([
                    (f"props/{noise.choice(['crate', 'other'])}.blend", noise.choice(blends)),
                    (f"maps/{noise.choice(['cave', 'pit'])}.tmx",
                     self.map.replace("2,4", f"2,{noise.randrange(6)}").replace(
                         "crate.b", noise.choice(["crate.b", "other.b"]))),
                    ("tilesets/stone.tsx",
                     tileset.replace('count="4"', f'count="{noise.choice([3, 4, 4])}"')),
                    ("maps/cave.tmx.meta", f"tiled.scale = {step}"),
                    ("props/crate.blend.meta",
                     f"blend.apply_modifiers = {json.dumps(step % 2 == 0)}")])
                self.add({path: content})
            built, clean = self.build(), self.build("--state-dir", self.top / f"clean{step}")
            for key in ("diagnostics", "manifests"):
                self.assertEqual(built[key], clean[key], f"edit {step}")

    def test_compare_finds_no_difference(self):
        self.add({"props/other.blend": self.blend(0.2),
                  "maps/pit.tmx": self.map.replace("4,4", "3,3")})
        self.must("compare")

    def test_a_worker_gives_the_same(self):
        url = self.start("--store", self.top / "farm", "--tools", self.game / "databuild.toml",
                         program="databuild-worker")
        trace = self.top / "trace.json"
        # A kind at a time: a worker that is busy with Blender may be given no map.
        for suffix, files in (
                ("blend", {f"props/{n}.blend": self.blend(n / 10) for n in (1, 2, 3)}),
                ("tmx", {f"maps/{n}.tmx": self.map.replace('x="20"', f'x="{n}"')
                         for n in range(40)})):
            self.add(files)
            far = self.build("-j1", "--distribute", "--remote", url, "--trace", trace)
            self.assertRegex(trace.read_text(), rf'\.{suffix}"[^\n]*worker')
        self.assertEqual((far["manifests"], far["diagnostics"]),
                         (self.build("--state-dir", self.top / "local")["manifests"], []))


if __name__ == "__main__":
    unittest.main()
