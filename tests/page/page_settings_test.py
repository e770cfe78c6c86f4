"""Changing an asset's settings, which are kept in its sidecar."""
import base64
import unittest

from form_fixture import FormTest
from page_fixture import HEART

BRICKS = "textures/bricks.png"


class Settings(FormTest):
    def sidecar(self, path=BRICKS):
        file = self.project / "assets" / f"{path}.meta"
        return file.read_bytes().decode() if file.exists() else None

    def keeps(self, text, path=BRICKS):
        self.until(lambda: self.sidecar(path) == text)
        self.settle()

    def test_a_change_makes_a_sidecar_and_shows_what_it_did(self):
        self.serve()
        self.open("asset", path=BRICKS)
        self.assertEqual(self.origin("format"), "default")
        self.choose("format", "bc7")
        self.keeps('texture.format = "bc7"\n')
        self.see("bc1 → bc7", ".outcome")
        self.assertRegex(self.all(".outcome")[0].text, r"Error\n.* dB PSNR.* → ")
        self.assertEqual(self.origin("format"), "sidecar")
        before = self.call("/api/asset", path=BRICKS)
        self.type("max_size", "-1")
        self.refuses("max_size", "from 0 to 16384")
        self.type("max_size", "16")
        self.keeps('texture.format = "bc7"\ntexture.max_size = 16\n')
        self.see(f"{before['facts']['width']} → 16", ".outcome")
        self.see(f"→ {self.call('/api/asset', path=BRICKS)['compiled']['bytes']} B (−", ".outcome")
        self.click("Undo")
        self.shows("max_size", "0")
        self.press("Reset format")
        self.keeps(None)
        self.click("Undo")
        self.keeps('texture.format = "bc7"\n')

    def test_one_target_is_changed_alone_over_a_rule(self):
        text = '# Pixel art.\nowner = "ui"  # Ask first.\n'
        self.write(f"assets/{HEART}.meta", text)
        self.serve()
        self.open("asset", path=HEART)
        self.assertRegex(self.origin("mips"), r"^databuild.toml:\d+$")
        self.click("Only mobile")
        self.see("Only mobile", "[aria-current]")
        self.press("mips")
        self.keeps(text + "\n[targets.mobile]\ntexture.mips = true\n", HEART)
        self.click("All targets")
        self.see("true on mobile", ".help")
        self.assertFalse(self.field("mips").is_selected())
        self.click("Only mobile")
        self.press("Reset mips")
        self.keeps(text, HEART)

    def test_other_types_and_parts_use_the_right_sidecar(self):
        model = "models/pickup.gltf"
        image = base64.b64encode((self.project / "assets" / HEART).read_bytes()).decode()
        self.write(f"assets/{model}", self.source(model).replace(
            f"../{HEART}", f"data:image/png;base64,{image}"))
        unity = "fileFormatVersion: 2\nguid: 0123\n"
        self.write(f"assets/{HEART}.meta", unity)
        self.serve()
        self.open("asset", path=model)
        self.type("lods", "0.5, .25")
        self.keeps("model.lods = [0.5, 0.25]\n", model)
        inputs = self.call("/api/asset", path=model)["inputs"]
        self.open("asset", path=[each["path"] for each in inputs if each["how"] == "part"][0])
        self.see(f"kept in the sidecar of {model}")
        self.press("mips")
        self.keeps("model.lods = [0.5, 0.25]\ntexture.mips = false\n", model)
        self.open("asset", path=HEART)
        self.see("another engine's")
        self.assertFalse(self.field("mips").is_enabled())
        self.assertEqual(self.set(HEART, "", "mips", "true")["error"]["code"], "bad-path")
        self.assertEqual(self.sidecar(HEART), unity)

    def set(self, path, target, name, json):
        edit = {"path": path, "target": target, "field": [name],
                "if_digest": self.call("/api/settings", path=path)["digest"]}
        return self.call("/api/settings", edit if json is None else {**edit, "json": json})

    def test_a_sidecar_keeps_its_layout(self):
        self.serve()
        for before, target, name, json, after in (
                ('owner = "é"\r\ntexture.rdo = 1.5 # Why.\r\n', "", "rdo", "2",
                 'owner = "é"\r\ntexture.rdo = 2 # Why.\r\n'),
                ("texture.mips = false # Why.\n", "", "mips", None, "# Why.\n"),
                ("[texture]\nrdo = 1\n\n[targets.mobile]\n", "", "mips", "false",
                 "[texture]\nrdo = 1\nmips = false\n\n[targets.mobile]\n"),
                ("[targets.mobile]\ntexture.rdo = 1", "", "rdo", "2",
                 "texture.rdo = 2\n[targets.mobile]\ntexture.rdo = 1"),
                ("[targets.mobile]\ntexture.rdo = 1", "mobile", "mips", "true",
                 "[targets.mobile]\ntexture.rdo = 1\ntexture.mips = true\n"),
                ("Texture = { rdo = 1, mips = true }\n", "", "rdo", None,
                 "Texture = { mips = true }\n"),
                ("texture = { rdo = 1 }\n", "", "mips", "true",
                 "texture = { mips = true, rdo = 1 }\n"),
                ("texture = { rdo = 1 }\n", "", "rdo", None, None),
                ("texture.rdo = 1\n", "moon", "rdo", "2", "texture.rdo = 1\n")):
            (self.project / "assets" / f"{BRICKS}.meta").write_bytes(before.encode())
            reply = self.set(BRICKS, target, name, json)
            self.assertEqual(self.sidecar(), after, reply)
        stale = {"path": BRICKS, "field": ["rdo"], "json": "2", "if_digest": "0"}
        self.assertEqual(self.call("/api/settings", stale)["error"]["code"], "stale")


if __name__ == "__main__":
    unittest.main()
