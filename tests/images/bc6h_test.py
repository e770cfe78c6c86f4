"""Our BC6H blocks, as OpenImageIO decodes them."""
import unittest

import numpy
from textures import ImageStudio, dds


def sky(side=128):
    """Sixteen stops of smooth light, with grain and with the edges of coloured things."""
    y, x = numpy.mgrid[0:side, 0:side] / side
    random = numpy.random.default_rng(0)
    stops = numpy.dstack([x * 14 - 6 + numpy.sin(y * turns) for turns in (3, 5, 7)])
    stops += random.normal(0, 1, (side, side, 1)) * y[..., None] ** 2 / 8
    for _ in range(40):
        middle, radius = random.random(2), random.random() / 8
        stops[numpy.hypot(x - middle[0], y - middle[1]) < radius] += random.normal(0, 0.3, 3)
    return (2 ** stops).astype("f2").astype("f4")


class Encoder(ImageStudio):

    def decoded(self, texture):
        self.assertEqual(texture.format, 143)
        (self.top / "out.dds").write_bytes(
            dds(95, (texture.width, texture.height), texture.levels[0]))
        return self.read_floats("out.dds")

    def test_each_quality_is_closer(self):
        light = sky()
        content = self.exr(light)
        for quality in ("fast", "medium", "thorough"):
            self.add({f"{quality}.exr": content,
                      f"{quality}.exr.meta": f'texture.quality = "{quality}"'})
        built = self.textures("bc")
        fast, medium, thorough = (
            numpy.sqrt(numpy.mean(numpy.log2(self.decoded(built[f"{name}.exr"]) / light) ** 2))
            for name in ("fast", "medium", "thorough"))
        print(f"RMS error in stops: {fast:.4f}, {medium:.4f}, {thorough:.4f}")
        self.assertTrue(thorough < medium < fast < 0.06)
        self.assertLess(medium, 0.03)

    def test_every_mode_is_used_and_decodes_to_its_pixels(self):
        # Each block is two halves with a ramp in each, of any contrast in each channel.
        random = numpy.random.default_rng(0)
        contrast = 2 ** (random.uniform(1, 12, (64, 1, 64, 1, 1)) +
                         random.uniform(-1, 1, (64, 1, 64, 1, 3)))
        ends = random.uniform(-1, 1, (2, 64, 1, 64, 2, 3)).repeat(2, 4)
        ends[:, ::2, :, :, 2:] = ends[:, ::2, :, :, :2]
        ramp = numpy.linspace(0, 1, 4).reshape(1, 4, 1, 1, 1)
        bits = (15000 + contrast * (ends[0] * ramp + ends[1] * (1 - ramp))).astype("u2")
        self.add({"a.exr": self.exr(bits.view("f2").reshape(256, 256, 3))})
        built = self.textures("bc")["a.exr"]
        modes = {byte & 31 if byte & 2 else byte & 3 for byte in built.levels[0][::16]}
        self.assertEqual(len(modes), 14)
        found = self.decoded(built).astype("f2").view("u2").reshape(bits.shape).astype(int)
        share = abs(found - bits) / (contrast.max(axis=4, keepdims=True) + 32)
        self.assertLess(share.max(), 0.35)

    def test_a_flat_block_is_exact(self):
        halves = numpy.arange(0x7C00, dtype="u2")[::-10][:32 * 32 * 3].copy()
        halves[-3:] = 0
        light = halves.view("f2").reshape(32, 32, 3).astype("f4").repeat(4, 0).repeat(4, 1)
        self.add({"a.exr": self.exr(light)})
        self.assert_near(self.decoded(self.textures("bc")["a.exr"]), light)

    def test_sides_that_are_not_whole_blocks(self):
        content = self.exr(sky(70))
        self.add({"plain.exr": content, "free.exr": content, "chosen.exr": content,
                  "free.exr.meta": "texture.stretch = true",
                  "chosen.exr.meta": 'texture.format = "bc6h"'})
        self.assertEqual(self.said("bc"), {"chosen.exr": ["texture-stretched"]})
        self.assertEqual({name: (built.format, built.width)
                          for name, built in self.textures("bc").items()},
                         {"plain.exr": (97, 70), "free.exr": (143, 72), "chosen.exr": (143, 72)})


if __name__ == "__main__":
    unittest.main()
