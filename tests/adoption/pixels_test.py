"""Mips, sizes and depths that are right for an image's use, and the files of a web target."""
import struct
import unittest

import numpy
from art import ArtStudio, gltf, noise, rgba, saved
from PIL import Image

RED_AND_CLEAR_BLUE = rgba((2, 1), [(255, 0, 0, 255), (0, 0, 255, 0)])


def smooth(side):
    y, x = numpy.mgrid[0:side, 0:side] / side
    grain = numpy.random.default_rng(1).normal(0, 1.5, (side, side, 1))
    waves = numpy.dstack([numpy.sin(x * 7), numpy.cos(y * 5), numpy.sin(x * y * 9)])
    return Image.fromarray((128 + 100 * waves + grain).astype("u1"))


class Mips(ArtStudio):

    def last(self, path):
        return tuple(self.texture(path, "rgba").levels[-1])

    def test_a_linear_images_alpha_is_a_fourth_channel(self):
        self.add({"t.png": rgba((2, 2), [(255, 0, 0, 255), (0, 0, 0, 10)] * 2),
                  "t.png.meta": 'texture.color_space = "linear"'})
        self.assertEqual(self.last("t.png"), (128, 0, 0, 133))
        self.add({"t.png.meta": 'texture.color_space = "linear"\ntexture.alpha = "coverage"'})
        self.assertEqual(self.last("t.png")[0], 245)

    def test_alpha_weighs_only_where_it_is_coverage(self):
        self.add({"opaque.png": RED_AND_CLEAR_BLUE, "blend.png": RED_AND_CLEAR_BLUE,
                  "sprite.png": RED_AND_CLEAR_BLUE,
                  "m.gltf": gltf({"baseColor": "opaque.png"},
                                 {"baseColor": "blend.png", "alphaMode": "BLEND"})})
        self.assertEqual(self.last("opaque.png")[:3], (188, 0, 188))
        self.assertEqual(self.last("blend.png")[:3], (255, 0, 0))
        self.assertEqual(self.last("sprite.png")[:3], (255, 0, 0))

    def test_cut_outs_keep_their_coverage(self):
        masks = {"leaves": numpy.random.default_rng(0).random((64, 64)) < 0.3,
                 "fence": numpy.mgrid[0:64, 0:64][1] % 4 == 0}
        for name, mask in masks.items():
            for cutoff in (0.2, 0.5, 0.9):
                self.add({"t.png": rgba((64, 64), [(0, 99, 0, 255 * on) for on in mask.flat]),
                          "m.gltf": gltf({"baseColor": "t.png", "alphaMode": "MASK",
                                          "alphaCutoff": cutoff})})
                for level in self.texture("t.png", "rgba").levels:
                    drawn = numpy.frombuffer(level, "u1")[3::4] / 255 >= cutoff
                    self.assertLessEqual(abs(drawn.sum() - mask.mean() * drawn.size), 0.5,
                                         (name, cutoff, drawn.size))

    def test_a_linear_exact_image_keeps_16_bits(self):
        heights = struct.pack("<4H", 1, 258, 40000, 65533)
        self.add({"h.png": saved(Image.frombytes("I;16", (2, 2), heights)),
                  "h.png.meta": 'texture.color_space = "linear"\ntexture.compress = false'})
        texture = self.texture("h.png")
        self.assertEqual(texture.format, "rgba16")
        self.assertEqual(struct.unpack("<16H", texture.levels[0])[::4], (1, 258, 40000, 65533))
        self.assertEqual(struct.unpack("<4H", texture.levels[1])[::3], (26448, 65535))
        self.assertIn("texture-range", str(self.build("--targetplatform", "web")["diagnostics"]))


class Sizes(ArtStudio):

    def stored(self, size, settings="", used=False):
        self.start_again()
        self.add({"t.png": noise(size), "t.png.meta": settings})
        if used:
            self.add({"m.gltf": gltf({"baseColor": "t.png"})})
        texture = self.texture("t.png")
        return texture.format.split()[0], texture.size

    def test_a_sprite_keeps_its_size(self):
        self.assertEqual(self.stored((30, 30)), ("rgba8", (30, 30)))
        self.assertEqual(self.stored((130, 99)), ("rgba8", (130, 99)))
        self.assertEqual(self.stored((64, 36), "texture.max_size = 32"), ("rgba8", (32, 18)))
        self.assertEqual(self.stored((64, 36)), ("bc1", (64, 36)))

    def test_a_models_texture_is_stretched_to_whole_blocks(self):
        self.assertEqual(self.stored((130, 99), used=True), ("bc1", (132, 100)))
        self.assertEqual(self.stored((200, 200), "texture.max_size = 99", True), ("bc1", (96, 96)))
        self.assertEqual(self.stored((5, 1), used=True), ("rgba8", (5, 1)))

    def test_stretching_keeps_uvs(self):
        self.add({"t.png": saved(smooth(130)), "m.gltf": gltf({"baseColor": "t.png"})})
        built = Image.frombytes("RGBA", (132, 132), self.texture("t.png").levels[0], "bcn", 1)
        wanted = smooth(130).resize((132, 132), Image.BILINEAR)
        error = numpy.asarray(built, float)[..., :3] - numpy.asarray(wanted)
        self.assertLess(numpy.abs(error[-8:, -8:]).mean(), 4)

    def test_a_chosen_format_stretches_and_says_so(self):
        self.assertEqual(self.stored((30, 30), 'texture.format = "bc7"'), ("bc7", (32, 32)))
        self.assertEqual([each["code"] for each in self.build()["diagnostics"]],
                         ["texture-stretched"])


class WebImages(ArtStudio):

    def built(self, name):
        path = self.export("web") / f"{name}.webp"
        self.assertLess(path.stat().st_size, (self.assets / name).stat().st_size)
        return numpy.asarray(Image.open(path, formats=["WEBP"]).convert("RGBA"), float)

    def error(self, name):
        source = numpy.asarray(Image.open(self.assets / name).convert("RGBA"), float)
        return numpy.abs(self.built(name) - source).mean()

    def test_colour_may_lose_what_does_not_show_and_data_nothing(self):
        art = Image.fromarray(numpy.random.default_rng(0).integers(0, 2, (32, 32, 4), "u1") * 255)
        self.add({"photo.png": saved(smooth(256)), "mask.png": saved(smooth(256)),
                  "photo.jpg": saved(smooth(256), "JPEG", quality=60), "art.png": saved(art),
                  "m.gltf": gltf({"baseColor": "photo.png", "occlusion": "mask.png"})})
        self.assertTrue(0 < self.error("photo.png") < 2)
        self.assertLess(self.error("photo.jpg"), 2)
        self.assertEqual((self.error("mask.png"), self.error("art.png")), (0, 0))
        self.add({"photo.png.meta": "texture.compress = false"})
        self.assertEqual(self.error("photo.png"), 0)

    def test_hdr_stays_hdr(self):
        sky = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 2\n" + bytes((128, 64, 32, 131)) * 4
        self.add({"sky.hdr": sky})
        self.assertEqual((self.export("web") / "sky.hdr").read_bytes(), sky)
        self.add({"sky.hdr.meta": "texture.max_size = 1"})
        self.assertTrue((self.export("web") / "sky.hdr").read_bytes().endswith(
            b"-Y 1 +X 1\n" + bytes((128, 64, 32, 131))))
        self.add({"sky.png": sky})
        self.assertIn("texture-format", self.refused("--compile", "all", "--targetplatform", "web"))


if __name__ == "__main__":
    unittest.main()
