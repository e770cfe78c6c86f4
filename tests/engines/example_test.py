"""examples/web plays from a server on another port, and from an export."""
import shutil
import time
import unittest

from browser import BrowserTest, difference, pixels
from PIL import Image
from programs import CHECKOUT, must, serving


class Playing(BrowserTest):

    def setUp(self):
        self.game = self.site / self._testMethodName
        shutil.copytree(CHECKOUT / "examples/web", self.game,
                        ignore=shutil.ignore_patterns("node_modules", "export", ".databuild"))
        (self.game / "node_modules").symlink_to(self.site / "node_modules")
        self.addCleanup(self.browser.get_log, "browser")
        self.addCleanup(self.browser.get, "about:blank")

    def until(self, what, holds):
        deadline = time.monotonic() + 120
        while not holds():
            self.assertLess(time.monotonic(), deadline, f"{what}: {self.error()}")
            time.sleep(0.1)

    def error(self):
        return self.browser.execute_script("return document.getElementById('error').textContent")

    def picture(self):
        return pixels(self.browser.get_screenshot_as_png())

    def open(self, query=""):
        self.browser.get(f"{self.url}/{self.game.name}/{query}")
        self.until("no scene", lambda: self.browser.execute_script(
            "return 'loaded' in document.body.dataset"))
        self.assert_quiet_console()
        return self.picture()

    def open_export(self, target):
        must(self.game, "export", "export", "--targetplatform", target)
        self.browser.execute_cdp_cmd("Network.clearBrowserCache", {})
        return self.open()

    def edit(self, path, old, new):
        file = self.game / "assets" / path
        self.assertIn(old, file.read_text())
        file.write_text(file.read_text().replace(old, new))

    def assert_shows(self, what, save):
        before = self.picture()
        save()
        self.until(what, lambda: difference(before, self.picture()) > 1)

    def test_it_shows_saves_without_a_restart(self):
        with serving(self.game, "serve") as server:
            self.open(f"?serve={server}")
            self.browser.execute_script("window.same = true")
            red = Image.new("RGB", (8, 8), (200, 0, 0))
            self.assert_shows(
                "a texture", lambda: red.save(self.game / "assets/models/textures/cobbles.png"))
            self.assert_shows("a model", lambda: self.edit(
                "models/crate.gltf", '"mesh": 0', '"mesh": 0, "scale": [1, 2, 1]'))
            self.assert_shows("a value", lambda: self.edit(
                "scene.json", '"sun": 2.6', '"sun": 0'))
            self.assert_quiet_console()
            self.edit("models/crate.gltf", "crate_n.png", "gone.png")
            self.until("an error", lambda: "gone.png" in self.error())
            self.assertTrue(self.browser.execute_script("return window.same"))

    def test_its_sky_and_its_words_come_from_their_sources(self):
        text = self.game / "assets/text"
        shutil.copy("/usr/share/fonts/truetype/vlgothic/VL-Gothic-Regular.ttf", text / "Sticks.ttf")
        Image.new("RGB", (64, 32), (250, 120, 250)).save(self.game / "assets/sky.jpg", "PNG")
        for target in ("web", "desktop"):
            ink = []
            for german, japanese in ((" ", " "), ("Grüße", " "), ("Grüße", "緑の中庭")):
                for name, words in (("de", german), ("ja", japanese)):
                    (text / f"{name}.po").write_text(f'msgid "yard"\nmsgstr "{words}"\n')
                picture = self.open_export(target)[..., :3]
                ink.append((abs(picture - (33, 51, 38)).max(axis=2) < 3).sum())
            self.assertLess(abs(picture[2, 2] - (250, 120, 250)).max(), 25, target)
            self.assertTrue(ink[0] + 20 < ink[1] < ink[2] - 20, (target, ink))

    def test_an_export_looks_as_the_server_does(self):
        with serving(self.game, "serve") as server:
            served = self.open(f"?serve={server}")
            self.browser.get("about:blank")
        self.assertGreater(served[..., :3].std(), 20)
        for target in ("web", "desktop"):
            self.assertLess(difference(served, self.open_export(target)), 2, target)


if __name__ == "__main__":
    unittest.main()
