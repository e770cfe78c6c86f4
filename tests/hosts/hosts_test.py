"""What lets checkouts on Linux and on Windows share a cache and a tree."""
import json
import shutil
import unittest

from programs import CHECKOUT
from studio import Studio, files_in, png

TEXT = (".json", ".obj", ".mtl", ".gltf", ".glsl", ".frag", ".vert", ".po", ".csv", ".ddl", ".toml",
        ".meta")


class Hosts(Studio):
    def build(self, *flags, folder=None):
        return json.loads(self.must("--compile", "all", "--json", *flags, folder=folder))


class LineEnds(Hosts):
    def setUp(self):
        super().setUp()
        shutil.copytree(CHECKOUT / "examples/demo/assets", self.assets, dirs_exist_ok=True)
        self.add({"sword.item.json": '{\n"name": "Sword"\n}\n',
                  "axe.item.json": '{\n"$base": "sword.item.json"\n}\n',
                  "shop.item.csv": 'id,name\nbow,"Long\nbow"\n', "ui/a.png": png(1),
                  "ui.atlas.json": '{\n"images": ["ui/a.png"]\n}\n',
                  "all.package.json": '{\n"roots": ["/**"]\n}\n'})

    def with_crlf(self):
        copy = self.top / "crlf"
        self.add({name: content.replace(b"\n", b"\r\n") if name.endswith(TEXT) else content
                  for name, content in files_in(self.game).items()
                  if not name.startswith(".databuild")}, copy)
        return copy

    def test_a_crlf_checkout_pulls_everything(self):
        farm = ("--remote", self.start("--store", self.top / "farm", program="databuild-worker"))
        published = self.build("--publish", *farm)
        pulled = self.build("--compiledpull", *farm, folder=self.with_crlf())
        self.assertEqual((pulled["compiled"], pulled["manifests"]), (0, published["manifests"]))

    def test_it_compiles_to_the_same_bytes_here_and_on_a_worker(self):
        expected = self.build()["manifests"]
        crlf = self.with_crlf()
        self.assertEqual(self.build(folder=crlf)["manifests"], expected)
        url = self.start("--store", self.top / "farm", program="databuild-worker")
        sent = self.build("--state-dir", self.top / "state", "--distribute", "-j", "1",
                          "--remote", url, folder=crlf)
        self.assertGreater(sent["distributed"], 0)
        self.assertEqual(sent["manifests"], expected)

    def test_saving_with_other_line_ends_compiles_nothing_and_an_edit_does(self):
        self.build()
        shutil.copytree(self.with_crlf(), self.game, dirs_exist_ok=True)
        self.assertEqual(self.build()["compiled"], 0)
        self.add({"sword.item.json": '{\r\n"name": "Blade"\r\n}\r\n'})
        self.assertEqual(self.build()["compiled"], 2)

    def test_stored_files_and_binary_ones_keep_every_byte(self):
        """0x41410a0d is a float, whose bytes are a CRLF and two letters."""
        def model(buffer):
            return {"a.bin": buffer, "a.gltf": {
                "asset": {"version": "2.0"}, "buffers": [{"uri": "a.bin", "byteLength": 36}],
                "bufferViews": [{"buffer": 0, "byteLength": 36}],
                "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3",
                               "min": [0, 0, 0], "max": [99, 99, 99]}],
                "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
                "nodes": [{"mesh": 0}], "scenes": [{"nodes": [0]}]}}

        self.add(model(b"\r\nAA" + b"AAAA" * 3 + b"BBBB" + b"AAAA" * 3 + b"BBBB") |
                 {"run.bat": b"echo\r\n", "plain.json": b"{}\r\n"})
        self.must("export", self.top / "out")
        exported = files_in(self.top / "out")
        self.assertEqual((exported["run.bat"], exported["plain.json"]), (b"echo\r\n", b"{}\r\n"))
        self.assertIn(b"\r\nAA", exported["a.gltf.glb"])


class WindowsNames(Hosts):
    def test_each_is_a_warning_and_still_builds(self):
        barred = ["aux.txt", "ui/CON", "Com1.tar.gz", "lpt².txt", "nul .txt", "prn/a.txt",
                  "a:b.txt", "what?.txt", 'say"', "a|b", "<a>", "star*", "back\\slash", "tab\t.txt",
                  "dot.", "space ", "folder./a.txt"]
        fine = ["auxiliary.txt", "com10.txt", "my.aux", "con-art.txt", "a b.c.txt", "Tür.txt"]
        self.add({name: name for name in barred + fine})
        for _ in range(2):
            report = self.build()
            self.assertEqual(report["assets"], len(barred + fine))
            said = [(found["path"], found["code"]) for found in report["diagnostics"]]
            self.assertCountEqual(said, [(name, "windows-name") for name in barred])
        self.must("mv", "aux.txt", "spare.txt")
        self.assertEqual(len(self.build()["diagnostics"]), len(barred) - 1)


if __name__ == "__main__":
    unittest.main()
