"""What holds for atlases, fonts and spreadsheets alike."""
import hashlib
import subprocess
import unittest

from art import ArtStudio, noise
from font_test import LATIN
from programs import BIN


class Everywhere(ArtStudio):

    def setUp(self):
        super().setUp()
        self.add({"ui/a.png": noise((9, 5)), "ui/b.png": noise((20, 20), 1, "RGBA"),
                  "ui.atlas.json": {"images": ["ui/*.png"]}, "Body.ttf": LATIN.read_bytes(),
                  "body.font.json": {"source": "Body.ttf", "sdf": True, "characters": "AV"},
                  "n.note.csv": "key,text\na,b\n"})

    def digest(self, start):
        rows = self.listed("--targetplatform", "rgba")
        digests = [row["digest"] for path, row in sorted(rows.items()) if path.startswith(start)]
        return hashlib.sha256("".join(digests).encode()).hexdigest()[:16]

    def test_output_changes_only_with_the_version(self):
        advice = "raise the builder's version, then pin it anew"
        self.assertEqual(self.digest("ui.atlas"), "13e6cf8947e0ddc2", advice)
        self.assertEqual(self.digest("n.note"), "a450f655bf29f5df", advice)
        self.assertEqual(self.digest("body.font"), "11fc29bdd72b3fd6", advice)

    def test_workers_import_atlases_and_fonts(self):
        for i in range(8):
            self.add({f"{i}.font.json": {"source": "Body.ttf", "sdf": True, "size": 40 + i},
                      f"{i}.png": noise((700, 700), i, "L"),
                      f"{i}.atlas.json": {"images": [f"{i}.png"]}})
        flags = ("--targetplatform", "rgba", "-j1")
        local = self.build(*flags, "--state-dir", self.top / "local")
        url = self.start("--store", self.top / "farm", program="databuild-worker")
        trace = self.top / "trace.json"
        far = self.build(*flags, "--distribute", "--remote", url, "--trace", trace)
        self.assertEqual((far["manifests"], far["diagnostics"]), (local["manifests"], []))
        self.assertRegex(trace.read_text(), r'\.(font|atlas)\.json"[^\n]*worker')

    def test_a_build_with_nothing_to_do_loads_no_heavy_library(self):
        def opened():
            return subprocess.run(["strace", "-f", "-e", "trace=openat", BIN / "databuild",
                                   "--compile", "all"], cwd=self.game, capture_output=True,
                                  text=True).stderr

        self.assertIn("libfreetype", opened())
        self.assertNotRegex(opened(), "(?i)lib(freetype|harfbuzz|assimp|draco|tiff|openexr|lcms|"
                                      "spirv-cross)")

    def test_a_projects_own_type_or_command_wins(self):
        self.add({"own.ddl": "class F { string source; bool sdf; string characters; }\n"
                             "class H { ref<Atlas> sprites; ref<Font> font; }\n"
                             "asset Font = 0x200 { F; }\nasset Hud = 0x201 { H; }\n"},
                 self.game / "schemas")
        self.add({"a.hud.json": {"sprites": "ui.atlas.json", "font": "body.font.json"},
                  "a.fbx": "mine", "a.webp": "mine"})
        self.rules('[[command]]\ntype = "Mine"\nid = 0x300\nsuffixes = ["csv", "fbx", "webp"]\n'
                   'run = ["cp", "{input}", "{output}"]\n')
        rows = self.listed()
        self.assertEqual(rows["body.font.json"]["guid"][:6], "0x0200")
        self.assertEqual({rows[path]["type"] for path in ("n.note.csv", "a.fbx", "a.webp")},
                         {"Mine"})


if __name__ == "__main__":
    unittest.main()
