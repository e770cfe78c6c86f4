"""Previews and thumbnails of compiled assets."""
import json
import math
import random
import shutil
import struct
import unittest
import urllib.parse
import urllib.request

from page_fixture import MARKUP, PageTest
from PIL import Image, ImageChops, ImageStat
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

FONT = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"
MORE_TARGETS = '\n[targets.web]\ntexture = "web"\n[targets.plain]\ntexture = "rgba"\n'
# BC1 holds these exactly, and not RUST.
FACES = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0), (0, 255, 255), (255, 0, 255)]
RUST = (200, 10, 4)


def noise(width, height):
    return Image.frombytes("RGB", (width, height), random.Random(1).randbytes(width * height * 3))


class PreviewTest(PageTest):
    def setUp(self):
        super().setUp()
        self.add_to_project(MORE_TARGETS)

    def add_to_project(self, text):
        self.write("databuild.toml", (self.project / "databuild.toml").read_text() + text)

    def save(self, path, image, sidecar=None):
        image.save(self.project / "assets" / path)
        if sidecar:
            self.write(f"assets/{path}.meta", sidecar)

    def fill(self, path, colour, size=(16, 16), sidecar=None):
        self.save(path, Image.new("RGBA"[:len(colour)], size, colour), sidecar)

    def fetch(self, route, **query):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{self.url}{route}?{urllib.parse.urlencode(query)}") as reply:
            return reply.read()

    def pixels(self, path, **query):
        body = self.fetch("/api/pixels", path=path, **query)
        return Image.frombytes("RGBA", struct.unpack("<II", body[:8]), body[8:])

    def drawn(self, selector="#preview-picture"):
        data = self.until(lambda: self.browser.execute_script("""
            const canvas = document.querySelector(arguments[0]);
            return canvas?.width && canvas.toDataURL()""", selector))
        with urllib.request.urlopen(data) as png:
            return Image.open(png).convert("RGBA")

    def around_middle(self, *offsets):
        picture = self.drawn()
        return [picture.getpixel((picture.width // 2 + x, picture.height // 2 + y))
                for x, y in offsets]

    def wipes(self, source, compiled):
        self.until(lambda: self.around_middle((-20, 0), (20, 0)) == [source, compiled])

    def choose(self, name, text):
        self.until(lambda: Select(self.all(f"#preview-{name}")[0]).select_by_visible_text(text)
                   is None)

    def press(self, selector, *keys):
        self.until(lambda: self.all(selector)[0].send_keys(*keys) is None)

    def assert_near(self, got, expected, slack):
        self.assertLessEqual(max(abs(a - b) for a, b in zip(got, expected, strict=True)), slack,
                             got)


class Decoding(PreviewTest):
    def test_pixels_and_error_are_those_that_another_decoder_finds(self):
        source = noise(64, 32)
        codes = {"bc1": 1, "bc3": 3, "bc5": 5, "bc7": 7}
        for name in codes:
            self.save(f"{name}.png", source, f'texture.format = "{name}"\ntexture.mips = false')
        self.serve()
        for name, code in codes.items():
            path = f"{name}.png"
            blob = self.call("/api/preview", path=path)["compiled"]
            blocks = self.fetch(f"/blobs/{blob['digest'][:2]}/{blob['digest']}")
            blocks = blocks[struct.unpack_from("<Q", blocks, 80)[0]:]
            theirs = Image.frombytes("RGB" if code == 5 else "RGBA", source.size, blocks, "bcn",
                                     (code, name.upper())).convert("RGB")
            ours = self.pixels(path).convert("RGB")
            self.assertLessEqual(max(ImageChops.difference(ours, theirs).tobytes()), 1)
            self.assertEqual(self.pixels(path, x=5, y=3, width=9, height=99).convert("RGB"),
                             ours.crop((5, 3, 14, 32)))
            self.assertEqual(self.pixels(path, of="source").tobytes(),
                             source.convert("RGBA").tobytes())
            error = self.call("/api/texture", path=path)["source"]["error"]["channels"]
            self.assertEqual("".join(error), "rg" if code == 5 else "rgb")
            self.assertAlmostEqual(math.sqrt(error["g"]["mean_square"]),
                                   ImageStat.Stat(ImageChops.difference(ours, source)).rms[1], 3)
        self.assertEqual(self.call("/status")["assets"], 0)

    def test_each_kind_of_texture_looks_right_on_each_target(self):
        self.fill("clear.png", (*RUST, 0), (20, 20), 'texture.astc_block = "6x5"')
        self.fill("normal.png", (204, 128, 230), sidecar="texture.normal_map = true")
        self.save("deep.png", Image.new("I", (8, 8), 0x8080), 'texture.color_space = "linear"')
        # Light of 0.5, 0.25 and 2.
        (self.project / "assets/sky.hdr").write_bytes(
            b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 4 +X 4\n" + bytes([32, 16, 128, 130]) * 16)
        self.serve()
        for target in ("desktop", "mobile", "web", "plain"):
            for path, query, expected in (
                    ("clear.png", {}, (*RUST, 0)), ("normal.png", {}, (204, 128, 230, 255)),
                    ("deep.png", {}, (128, 128, 128, 255)), ("sky.hdr", {}, (188, 137, 255, 255)),
                    ("sky.hdr", {"stops": -2}, (99, 71, 188, 255))):
                with self.subTest(target=target, path=path):
                    self.assert_near(self.pixels(path, target=target, **query).getpixel((3, 3)),
                                     expected, 3)
            self.assertEqual(self.pixels("clear.png", target=target, side=12).size,
                             (12, 12) if target == "web" else (10, 10))
        self.assertEqual(self.call("/api/preview", path="sky.hdr", target="moon")["error"]["code"],
                         "unknown-configuration")

    def test_a_kept_ktx2_is_decoded_or_said_not_to_be(self):
        self.fill("half.png", (100, 50, 0, 128), (4, 4),
                  'texture.color_space = "linear"\ntexture.mips = false\ntexture.compress = false')
        self.serve()
        ktx2 = bytearray(self.fetch("/assets/half.png"))
        ktx2[struct.unpack_from("<I", ktx2, 48)[0] + 15] = 1  # The descriptor's flags.
        (self.project / "assets/premultiplied.ktx2").write_bytes(ktx2)
        struct.pack_into("<I", ktx2, 12, 123)  # RGB9E5.
        (self.project / "assets/shared.ktx2").write_bytes(ktx2)
        self.assertEqual(self.pixels("premultiplied.ktx2").getpixel((0, 0)), (199, 100, 0, 128))
        self.open("asset", path="shared.ktx2")
        self.see("This vk_123 file reaches the game as it is, and cannot be decoded here.")

    def test_a_source_past_the_memory_budget_is_left_out(self):
        self.add_to_project("[build]\nmemory_mib = 2\n")
        self.fill("large.png", FACES[0], (512, 512))
        self.serve()
        self.open("asset", path="large.png")
        self.see("too large for the project's memory budget")
        self.wipes((*FACES[0], 255), (*FACES[0], 255))


class Textures(PreviewTest):
    def test_a_texture_lies_beside_its_source_and_follows_saves(self):
        self.fill("rust.tga", RUST)
        self.serve()
        self.open("asset", path="rust.tga")
        self.see("Format\nbc1 · sRGB\nSize\n16 × 16 · 5 mips")
        source, compiled = (*RUST, 255), self.pixels("rust.tga").getpixel((0, 0))
        square = sum((a - b) ** 2 for a, b in zip(source, compiled)) / 3
        self.see(f"Error\n{10 * math.log10(255 ** 2 / square):.1f} dB PSNR")
        self.wipes(source, compiled)
        self.press("#preview-wipe", Keys.END)
        self.wipes(source, source)
        webdriver.ActionChains(self.browser, duration=0).click_and_hold(
            self.all("#preview-picture")[0]).move_by_offset(-60, 0).release().perform()
        self.wipes(compiled, compiled)

        self.press("#preview-g", Keys.ENTER)
        self.write("assets/rust.tga.meta", "texture.compress = false")
        self.see("Format\nrgba8")
        self.see("Error\nNone")
        self.wipes((10, 10, 10, 255), (10, 10, 10, 255))
        self.assertEqual(self.browser.switch_to.active_element.get_attribute("id"), "preview-g")
        self.fill("rust.tga", (0, 90, 0))
        self.wipes((90, 90, 90, 255), (90, 90, 90, 255))
        (self.project / "assets/rust.tga").write_bytes(b"broken")
        self.see("It fails to build for desktop.")
        self.assertEqual(self.call("/api/pixels", path="rust.tga", of="source")["error"]["code"],
                         "asset-failed")

    def test_another_target_is_compiled_beside_the_live_manifest(self):
        self.save("noise.png", noise(64, 64))
        self.serve()
        self.open("asset", path="noise.png")
        self.see("3.0 KiB for desktop")
        manifest = self.call("/status")["manifest"]
        self.press("#target-mobile", Keys.ENTER)
        self.see("Format\nastc_4x4")
        self.assertIn("target=mobile", self.browser.current_url)
        self.assertEqual(self.browser.switch_to.active_element.text, "mobile")
        self.write("assets/noise.png.meta", "[targets.mobile]\ntexture.max_size = 32")
        self.see("Size\n32 × 32")
        self.write("assets/noise.png.meta", "[targets.mobile]\ntexture.max_size = 16")
        self.see("Size\n16 × 16")
        self.see("Source\n64 × 64")
        self.see("Error\n10.")  # Scaling makes noise grey.
        self.assertEqual(self.call("/status")["manifest"], manifest)

        shutil.copy(self.project / "assets/noise.png", self.project / "assets/misnamed.hdr")
        self.open("asset", path="misnamed.hdr", target="web")
        self.see("It fails to build for web.")
        self.see("this is no HDR image", ".diagnostic")

    def test_mips_channels_and_real_pixels(self):
        stripes = Image.frombytes("RGBA", (4096, 512), bytes([*RUST, 0, 0, 0, 0, 0]) * 2048 * 512)
        stripes.paste((0, 0, 255, 0), (2048 + 24, 0, 4096, 512))
        self.save("wide.tga", stripes, 'texture.compress = false\ntexture.color_space = "linear"')
        self.serve()
        self.assertEqual(self.pixels("wide.tga", width=9999, height=9999).size, (2048, 512))
        self.open("asset", path="wide.tga")
        self.see("with alpha")
        self.press("#preview-rgb", Keys.ENTER)
        mean, rust, black = (100, 5, 2, 255), (*RUST, 255), (0, 0, 0, 255)
        self.until(lambda: self.around_middle((-50, 0)) == [mean])
        self.choose("zoom", "400%")
        self.until(lambda: self.around_middle((-6, 0), (-2, 0), (2, 0), (6, 0))
                   == [rust, black] * 2)
        self.press("#preview-picture", Keys.RIGHT * 2)
        self.until(lambda: self.around_middle((-6, 0), (-2, 0), (2, 0))
                   == [rust, black, (0, 0, 255, 255)])
        self.choose("mip", "1 · 2048 × 256")
        self.until(lambda: self.around_middle((-10, 0), (-6, 0)) == [mean, mean])
        self.press("#preview-a", Keys.ENTER)
        self.wipes(black, black)

    def test_a_cube_is_a_cross_and_an_array_has_layers(self):
        names = [f"{face}.png" for face in range(6)]
        for name, colour in zip(names, FACES):
            self.fill(name, colour, (100, 100))
        self.write("assets/cube.texture.json", json.dumps({"cube": names}))
        self.write("assets/array.texture.json", json.dumps({"layers": names[:3]}))
        self.serve()
        opaque = [(*colour, 255) for colour in FACES]
        cross = [(50, 0), (-150, 0), (-50, -100), (-50, 100), (-50, 0), (150, 0), (50, 100)]
        for target in ("desktop", "web"):
            self.open("asset", path="cube.texture.json", target=target)
            self.see(f"for {target}")
            self.until(lambda: self.around_middle(*cross) == [*opaque, (0, 0, 0, 0)])
        self.choose("face", "−Y")
        self.wipes(opaque[3], opaque[3])
        self.open("asset", path="array.texture.json")
        self.see("3 layers")
        self.choose("layer", "2")
        self.wipes(opaque[2], opaque[2])


class OtherTypes(PreviewTest):
    def test_an_atlas_shows_each_page_with_its_frames(self):
        self.fill("a.png", FACES[0], (48, 48))
        self.fill("b.png", FACES[1], (48, 48))
        self.write("assets/ui.atlas.json", '{"images": ["a.png", "b.png"], "max_size": 64}')
        self.serve()
        self.open("asset", path="ui.atlas.json")
        self.wipes((*FACES[0], 255), (*FACES[0], 255))
        self.choose("page", "2 of 2")
        self.choose("frame", "b.png · 48 × 48")

        def outlined():
            picture = self.drawn()
            mask = Image.new("L", picture.size)
            mask.putdata([pixel == (0xE9, 0xB2, 0x5C, 255) for pixel in picture.getdata()])
            return mask.getbbox()
        left, top, right, bottom = self.until(outlined)
        self.assertEqual((right - left - 4) % 48, 0)
        self.assertEqual(right - left, bottom - top)
        self.fill("b.png", FACES[2], (48, 48))
        self.wipes((*FACES[2], 255), (*FACES[2], 255))

    def test_a_font_draws_what_is_typed(self):
        shutil.copy(FONT, self.project / "assets/sans.ttf")
        for name, sdf in (("plain", False), ("field", True)):
            self.write(f"assets/{name}.font.json", json.dumps(
                {"source": "sans.ttf", "size": 100, "sdf": sdf, "characters": "HI"}))
        self.serve()

        def inks(width, height):
            ink = self.drawn(".sample").getchannel("A").point(lambda alpha: alpha > 127).getbbox()
            return ink and abs(ink[2] - ink[0] - width) + abs(ink[3] - ink[1] - height) < 4
        for name in ("plain", "field"):
            self.open("asset", path=f"{name}.font.json")
            self.see("bc4" if name == "field" else "bc3")
            # DejaVu's I is 0.099 by 0.729 em, and advances by 0.295.
            self.press("#preview-sample", Keys.CONTROL, "a", Keys.NULL, "IIé")
            self.until(lambda: inks(39, 73))
            self.see("Not in this font: é")
        self.press("#preview-size", Keys.END)
        self.until(lambda: inks(63, 117))

    def test_a_material_lists_its_textures_and_follows_them(self):
        self.fill("textures/bricks.png", FACES[0])
        self.serve()
        self.open("asset", path="materials/wall.material.json")
        self.see("albedo\nbricks.png", ".slots")
        self.until(lambda: self.drawn(".slots canvas").getpixel((0, 0)) == (*FACES[0], 255))
        self.fill("textures/bricks.png", FACES[1])
        self.until(lambda: self.drawn(".slots canvas").getpixel((0, 0)) == (*FACES[1], 255))

    def test_thumbnails_load_in_view_once_and_leave_no_trace(self):
        self.fill("textures/bricks.png", FACES[0], (512, 256))
        self.write("assets/ui.atlas.json", '{"images": ["textures/bricks.png"]}')
        self.write("assets/broken.png", "broken")
        self.serve()
        self.open("build")
        assets = [{"path": "textures/bricks.png", "type": "Texture", "version": "1"},
                  {"path": "materials/wall.material.json", "type": "Material"},
                  {"path": "ui.atlas.json", "type": "Atlas"},
                  {"path": "broken.png", "type": "Texture"},
                  {"path": "sounds/pickup.wav", "type": "Sound"},
                  {"path": "textures/heart.png", "type": "Texture"}]

        def add(listed):
            self.browser.execute_async_script("""
                const [assets, done] = arguments;
                import("/page/thumbnail.js").then(({ thumbnail }) => {
                  for (const square of assets.map(thumbnail)) {
                    square.style.cssText = "flex: none; width: 60px";
                    document.body.append(square);
                  }
                  document.body.lastChild.style.marginTop = "3000px";
                  done();
                })""", listed)

        def asked():
            return self.browser.execute_script("""return performance.getEntriesByType("resource")
                .filter(({ name }) => name.includes("/api/thumbnail")).length""")
        self.browser.get_log("browser")
        add(assets)
        self.until(lambda: len(self.all(".thumbnail canvas")) == 3 and asked() == 4)
        material = self.drawn(".thumbnail + .thumbnail canvas")
        self.assertEqual((material.size, material.getpixel((0, 0))), ((128, 64), (*FACES[0], 255)))
        self.assertEqual([each.get_property("textContent") for each in self.all(".thumbnail span")],
                         ["Texture", "Sound", "Texture"])
        self.browser.execute_script("document.body.lastChild.scrollIntoView()")
        self.until(lambda: len(self.all(".thumbnail canvas")) == 4)
        add(assets[:1])
        self.assertEqual((len(self.all(".thumbnail canvas")), asked()), (5, 5))
        self.assertEqual(self.call("/status")["assets"], 0)
        self.assertEqual(self.browser.get_log("browser"), [])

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
