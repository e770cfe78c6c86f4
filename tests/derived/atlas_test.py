"""NAME.atlas.json packs sprites into pages."""
import io
import json
import random
import unittest

import numpy
from art import ArtStudio, Ktx2, noise, saved
from PIL import Image
from studio import LATER


def sprite(size, colour, margin=0):
    image = Image.new("RGBA", (size[0] + 2 * margin, size[1] + 3 * margin))
    image.paste(colour, (margin, margin, margin + size[0], margin + size[1]))
    return saved(image)


def box(area):
    return area["x"], area["y"], area["x"] + area["w"], area["y"] + area["h"]


class AtlasTest(ArtStudio):

    def atlas(self, **keys):
        self.add({"ui.atlas.json": {"images": ["/ui/**"], **keys}})

    def sheets(self, target="rgba"):
        """Each page's frame list and texture, found as PixiJS finds them."""
        out = self.export(target)
        first = json.loads((out / "ui.atlas.json").read_text())
        lists = [first] + [json.loads((out / name).read_text())
                           for name in first["meta"].get("related_multi_packs", [])]
        return [(each, Ktx2(out / each["meta"]["image"])) for each in lists]

    def frames(self):
        return {name: frame["frame"] for each, _ in self.sheets()
                for name, frame in each["frames"].items()}


class Packing(AtlasTest):

    def test_every_sprite_comes_back_from_its_page(self):
        dice = random.Random(1)
        files = {f"ui/{i}.png": noise((dice.randint(1, 50), dice.randint(1, 50)), i)
                 for i in range(40)}
        files |= {"ui/é #.png": sprite((5, 3), "red", 4), "ui/none.png": sprite((9, 9), (0,) * 4)}
        self.add(files | {"ui/notes.txt": "no image"})
        self.atlas(max_size=128)
        sheets, found = self.sheets(), {}
        self.assertGreater(len(sheets), 2)
        self.assertEqual(self.explain("ui.atlas.json")["facts"]["pages"], len(sheets))
        for each, texture in sheets:
            self.assertEqual(texture.size, tuple(each["meta"]["size"].values()))
            self.assertLessEqual(max(texture.size), 128)
            page = Image.frombytes("RGBA", texture.size, texture.levels[0])
            for name, frame in each["frames"].items():
                found[name] = Image.new("RGBA", tuple(frame["sourceSize"].values()))
                found[name].paste(page.crop(box(frame["frame"])), box(frame["spriteSourceSize"]))
        self.assertEqual(found, {name: Image.open(io.BytesIO(content)).convert("RGBA").copy()
                                 for name, content in files.items()})
        self.assertEqual(self.frames()["ui/é #.png"]["w"], 5)
        self.atlas(trim=False)
        self.assertEqual(self.frames()["ui/é #.png"]["w"], 13)

    def test_no_level_and_no_block_mixes_two_sprites(self):
        colours = [(255 * (i & 1), 255 * (i >> 1 & 1), 255 * (i >> 2), 255) for i in range(8)]
        self.add({f"ui/{i}.png": sprite((3 + i * 2, 17 - i), colours[i]) for i in range(8)})
        for padding, levels in ((2, 2), (4, 3)):
            self.atlas(padding=padding)
            ((each, texture),) = self.sheets("bc")
            self.assertEqual((texture.format, len(texture.levels)), ("bc3 srgb", levels))
            for level, blocks in enumerate(texture.levels):
                size = tuple(side >> level for side in texture.size)
                page = numpy.asarray(Image.frombytes("RGBA", size, blocks, "bcn", 3))
                for i, colour in enumerate(colours):
                    left, top, right, bottom = box(each["frames"][f"ui/{i}.png"]["frame"])
                    # With the pixels that a filter reaches from its edge.
                    reach = 1 << level
                    seen = page[(top - reach) // reach:-(-bottom // reach) + 1,
                                (left - reach) // reach:-(-right // reach) + 1]
                    self.assertTrue((seen == colour).all(), (padding, level, i))

    def test_a_changed_sprite_moves_no_other_and_a_new_one_is_taken(self):
        self.add({f"ui/{i}.png": noise((20 + i % 3, 20), i) for i in range(30)})
        self.atlas(max_size=64)
        before = self.frames()
        self.build()
        self.add({"ui/7.png": noise((21, 20), 99)})
        self.assertEqual(self.build()["compiled"], 2)
        self.assertEqual(self.frames(), before)
        self.add({"ui/deep/new.png": noise()})
        (self.assets / "ui/0.png").unlink()
        self.assertEqual(set(self.frames()) ^ set(before), {"ui/deep/new.png", "ui/0.png"})

    def test_numbered_frames_are_an_animation(self):
        self.add({f"ui/{name}.png": noise() for name in ("run_10", "run_2", "run_01", "idle1")})
        self.atlas()
        self.assertEqual(self.sheets()[0][0]["animations"],
                         {"ui/run": ["ui/run_01.png", "ui/run_2.png", "ui/run_10.png"]})

    def test_mv_rewrites_its_globs(self):
        self.add({"ui/a.png": noise()})
        self.atlas()
        self.must("mv", "ui", "hud")
        self.assertEqual(set(self.frames()), {"hud/a.png"})

    def test_mistakes_are_named(self):
        self.atlas()
        self.assertIn("matches no image", self.refused("--compile", "all"))
        self.add({"ui/wide.png": noise((100, 4)), "ui/cut.png": noise()[:60]})
        self.atlas(max_size=64)
        said = self.refused("--compile", "all")
        self.assertIn("ui/wide.png:1:1: error[atlas-size]", said)
        self.assertIn("ui/cut.png:1:1: error[texture-cut-off]", said)
        self.atlas(paddin=1)
        self.assertIn("did you mean 'padding'?", self.refused("--compile", "all"))


class Guards(AtlasTest):

    def setUp(self):
        super().setUp()
        self.add({"ui/a.png": noise(), "ui/secret.png": noise(seed=1)})
        self.atlas()

    def test_a_sprite_of_an_earlier_stage_keeps_the_atlas_out(self):
        self.add({"ui/secret.png.meta": 'stage = "development"'})
        self.assertEqual(self.shipped(), {"ui/a.png"})

    def test_a_sprite_that_only_hidden_content_names_closes_the_gate(self):
        for field in ("portrait", "splash"):
            self.add({"z.hero.json": {"name": "Zed", "ships": LATER, field: "ui/secret.png"}})
            self.assert_no_bundle("leak-reach", "ui/secret.png")
        self.add({"public.note.json": {"image": "ui/secret.png"}})
        self.assertIn("ui.atlas.json#0.png", self.shipped())

    def test_a_private_sprite_closes_the_gate(self):
        self.add({"game.package.json": {"roots": ["ui.atlas.json"]}, "x.txt": "x",
                  "later.package.json": {"roots": ["x.txt"], "private": ["ui/secret.png"],
                                         "ships": LATER}})
        self.assert_no_bundle("leak-reach", "ui/secret.png")


if __name__ == "__main__":
    unittest.main()
