"""NAME.font.json draws the glyphs that each locale's strings need."""
import json
import unittest
from pathlib import Path

import numpy
from art import ArtStudio, Ktx2
from PIL import Image, ImageDraw, ImageFont

LATIN = Path("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf")
JAPANESE = Path("/usr/share/fonts/truetype/vlgothic/VL-Gothic-Regular.ttf")


def catalog(**texts):
    return "".join(f'msgid "{key}"\nmsgstr "{text}"\n\n' for key, text in texts.items())


class Glyphs(ArtStudio):

    def font(self, **keys):
        self.add({"Body.ttf": LATIN.read_bytes(), "body.font.json": {"source": "Body.ttf", **keys}})

    def metrics(self):
        return json.loads((self.export("rgba") / "body.font.json").read_text())

    def characters(self):
        return "".join(chr(each["id"]) for each in self.metrics()["chars"])

    def drawn(self, character, channel):
        """With its pen at (20, 80)."""
        metrics = self.metrics()
        (glyph,) = (each for each in metrics["chars"] if each["id"] == ord(character))
        texture = Ktx2(self.top / "rgba" / metrics["pages"][glyph["page"]])
        page = Image.frombytes("RGBA", texture.size, texture.levels[0]).getchannel(channel)
        x, y = glyph["x"], glyph["y"]
        canvas = Image.new("L", (128, 128))
        canvas.paste(page.crop((x, y, x + glyph["width"], y + glyph["height"])),
                     (20 + glyph["xoffset"], round(80 - metrics["common"]["base"] +
                                                   glyph["yoffset"])))
        return numpy.asarray(canvas) >= 128

    def test_glyphs_and_kerning_are_the_fonts(self):
        peer = ImageFont.truetype(str(LATIN), 64)
        for sdf, channel in ((False, "A"), (True, "R")):
            self.font(size=64, sdf=sdf, characters="AVgß", max_size=128)
            for character in "Agß":
                wanted = Image.new("L", (128, 128))
                ImageDraw.Draw(wanted).text((20, 80), character, 255, peer, anchor="ls")
                ours, theirs = self.drawn(character, channel), numpy.asarray(wanted) >= 128
                self.assertGreater((ours & theirs).sum() / (ours | theirs).sum(), 0.8, character)
        metrics = self.metrics()
        self.assertEqual(metrics["distanceField"], {"fieldType": "sdf", "distanceRange": 16})
        self.assertAlmostEqual(metrics["chars"][1]["xadvance"], peer.getlength("A"), delta=0.6)
        kerning = {chr(each["first"]) + chr(each["second"]): each["amount"]
                   for each in metrics["kernings"]}
        # The font's own table has -131 of its 2,048 units.
        self.assertAlmostEqual(kerning["AV"], -131 * 64 / 2048, delta=0.05)
        self.assertNotIn("gg", kerning)

    def test_a_new_translation_adds_its_characters(self):
        self.add({"ui@en.po": catalog(open="Open\\n")})
        self.font(strings=["ui.po"], characters="1")
        self.assertEqual(self.characters(), " 1Oenp")
        self.add({"ui@de.po": catalog(open="Öffne\u200d")})
        self.assertEqual(self.characters(), " 1OefnpÖ")
        self.add({"ui@de.po": "# A note.\n" + catalog(open="Öffne\u200d")})
        self.assertEqual(self.build()["imported"], 0)
        (self.assets / "ui@en.po").unlink()
        self.assertEqual(self.characters(), " 1efnÖ")

    def test_a_character_that_it_lacks_names_its_string(self):
        self.add({"ui.po": catalog(a="a"), "ui@de.po": catalog(a="a", quit="終了")})
        self.font(strings=["/*.po"])
        self.assertRegex(self.refused("--compile", "all"),
                         r"ui@de.po.*font-glyph.*'了' \(U\+4E86\).*the string 'quit'")
        self.add({"Kanji.ttf": JAPANESE.read_bytes()})
        self.font(source=["Body.ttf", "Kanji.ttf"], strings=["ui.po"])
        self.assertEqual(self.characters(), " a了終")

    def test_a_hidden_translation_keeps_the_font_out(self):
        self.add({"ui.po": catalog(a="a"), "ui@de.po": catalog(a="ß"),
                  "ui@de.po.meta": 'stage = "development"'})
        self.font(strings=["ui.po"])
        self.assertEqual(self.shipped(), {"ui.po", "Body.ttf"})

    def test_a_damaged_font_fails_alone(self):
        self.font()
        self.assertEqual(len(self.characters()), 95)
        for content in (b"", b"no font", LATIN.read_bytes()[:-20000]):
            self.add({"Body.ttf": content})
            self.assertIn("Body.ttf:1:1: error[font-invalid]", self.refused("--compile", "all"))


if __name__ == "__main__":
    unittest.main()
