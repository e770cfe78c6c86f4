"""Previews of textures, sounds and other files."""
import unittest

from page_fixture import MARKUP, PageTest
from PIL import Image


class Previews(PageTest):
    def test_a_texture_is_shown_and_follows_its_source(self):
        source = self.project / "assets/wide.tga"
        Image.new("RGB", (1024, 8), (200, 10, 30)).save(source)
        self.serve()
        self.open("asset", path="wide.tga")
        self.see("width\n1024")
        self.assertEqual(self.pixel(511, 3), [200, 10, 30, 255])
        Image.new("RGB", (1024, 8), (0, 90, 0)).save(source)
        self.until(lambda: self.pixel(0, 0) == [0, 90, 0, 255])
        source.write_bytes(b"broken")
        self.see("not a texture that builds")

    def test_an_atlas_shows_its_page_and_a_composed_texture_its_images(self):
        Image.new("RGB", (4, 4), (200, 10, 30)).save(self.project / "assets/red.png")
        self.write("assets/a.atlas.json", '{"images": ["red.png"]}')
        self.write("assets/a.texture.json", '{"layers": ["red.png", "red.png"]}')
        self.serve()
        for path, fact in (("a.atlas.json", "frames\n1"), ("a.texture.json", "width\n4")):
            self.open("asset", path=path)
            self.see(fact)
            self.assertEqual(self.pixel(2, 2), [200, 10, 30, 255])

    def test_a_sound_plays(self):
        self.serve()
        self.open("asset", path="sounds/pickup.wav")
        audio = self.until(lambda: self.all("audio")[0])
        self.click("sounds/pickup.wav", "h1")  # Nothing plays before a gesture.
        self.browser.execute_script("arguments[0].muted = true; arguments[0].play()", audio)
        self.until(lambda: audio.get_property("currentTime") > 0)

    def test_strings_and_other_files_are_text(self):
        self.write("assets/words.po", f'msgid "greeting"\nmsgstr "{MARKUP}"\n')
        self.write("assets/page.html", MARKUP)
        self.write("assets/zeros.dat", "\0\1")
        self.build()
        self.serve()
        shader = self.call("/api/search", q="#shader")["assets"][0]["path"]
        for path, text in (("words.po", f"greeting {MARKUP}"), ("page.html", MARKUP),
                           ("zeros.dat", "00 01"), (shader, "stage")):
            self.open("asset", path=path)
            self.see(path, "h1")
            self.see(text, ".preview")
            self.assertEqual(self.all("main img"), [])


if __name__ == "__main__":
    unittest.main()
