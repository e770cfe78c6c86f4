"""KTX2 and DDS sources. Their blocks are random, so that every mode of a format is met."""
import json
import unittest
import zlib

import numpy
from art import TARGETS, data_uri, document, gltf, noise, saved, validator_errors
from PIL import Image
from programs import must, write_files
from textures import ImageStudio, Texture, dds, ktx2, opened, random_bytes, random_pixels

from browser import BrowserTest, difference  # isort: skip

BASIS = ktx2(0, (8, 8), [random_bytes(64)], srgb=True)


class Kept(ImageStudio):

    def test_a_dds_keeps_its_blocks_mips_faces_and_layers(self):
        images = [[random_bytes(length, seed) for length in (64, 16, 16)] for seed in range(12)]
        data = b"".join(level for image in images for level in image)
        self.add({"a.dds": dds(98, (8, 8), data, mips=3, cube=True, layers=2),
                  "b.dds": dds(b"DXT5", (8, 8), data, mips=3, cube=True)})
        built = self.textures("bc")
        for name, number, layers, count in (("a.dds", 146, 2, 12), ("b.dds", 138, 0, 6)):
            self.assertEqual((built[name].format, built[name].faces, built[name].layers),
                             (number, 6, layers))
            self.assertEqual(built[name].levels, list(map(b"".join, zip(*images[:count]))))
        self.add({"b.dds.meta": 'texture.max_size = 4\ntexture.color_space = "linear"'})
        smaller = self.textures("bc")["b.dds"]
        self.assertEqual((smaller.format, smaller.levels), (137, built["b.dds"].levels[1:]))

    def test_each_format_has_its_number(self):
        numbers = {b"DXT1": 134, b"DXT3": 136, b"ATI1": 139, b"BC4S": 140, b"ATI2": 141, 84: 142,
                   95: 143, 96: 144}
        self.add({f"{number}.dds": dds(kind, (16, 16), random_bytes(256))
                  for kind, number in numbers.items()})
        self.add({"132.dds": dds(b"DXT1", (4, 4), b"\xff\xff\0\0\xff\xff\xff\xff")})
        self.assertEqual({name: built.format for name, built in self.textures("bc").items()},
                         {f"{number}.dds": number for number in (132, *numbers.values())})

    def test_a_volume(self):
        data = random_bytes(2 * 2 * 2 * 4 + 4)
        self.add({"a.dds": dds(28, (2, 2), data, mips=2, depth=2)})
        built = self.textures("bc")["a.dds"]
        self.assertEqual((built.depth, built.levels), (2, [data[:32], data[32:]]))

    def test_a_ktx2_is_passed_on_where_it_suits_or_cannot_be_read(self):
        files = {"basis.ktx2": BASIS, "etc.ktx2": ktx2(147, (4, 4), [random_bytes(8)]),
                 "fog.ktx2": ktx2(100, (2, 2), [random_bytes(32)], depth=2),
                 "bc.ktx2": ktx2(145, (8, 8), [random_bytes(64)], scheme=3, pack=zlib.compress)}
        self.add(files)
        for target in ("bc", "astc", "web"):
            out = self.export(target)
            self.assertEqual({name for name in files if (out / name).read_bytes() != files[name]},
                             set() if target == "bc" else {"bc.ktx2"})
            self.assertEqual(self.said(target),
                             {} if target == "astc" else {"etc.ktx2": ["texture-format"]})


class Converted(ImageStudio):

    def test_bc_is_decoded_as_pillow_does(self):
        blocks = numpy.frombuffer(random_bytes(16 * 16 * 16), "u1").reshape(-1, 16).copy()
        modes = numpy.arange(len(blocks)) % 8
        blocks[:, 0] = (blocks[:, 0] | 1) << modes
        files = {f"{i}.dds": dds(kind, (62, 63), blocks.tobytes())
                 for i, kind in enumerate((98, b"DXT1", b"DXT3", b"DXT5", 83))}
        self.add(files)
        built = self.pixels()
        for name, content in files.items():
            self.assert_near(built[name], opened(content), 0 if name == "0.dds" else 1, name)

    def test_bc6h_is_decoded_as_openimageio_does(self):
        self.add({f"{kind}.dds": dds(kind, (128, 128), random_bytes(128 * 128))
                  for kind in (95, 96)})
        built = self.pixels()
        for name in ("95.dds", "96.dds"):
            theirs = self.read_floats(self.assets / name).clip(-65504, 65504)
            self.assert_near(built[name][..., :3], theirs, what=name)

    def test_another_family_gets_its_own_format_and_the_sources_mips(self):
        red, green = b"\0\xf8" + bytes(6), b"\xe0\x07" + bytes(6)
        self.add({"a.dds": dds(b"DXT1", (8, 8), red * 4 + green, mips=2)})
        self.assert_near(self.textures()["a.dds"].images(1), numpy.full((1, 4, 4, 4),
                                                                        (0, 255, 0, 255)))
        astc = (self.export("astc") / "a.dds.ktx2").read_bytes()
        self.assert_near(self.webp("a.dds")[0, 0], (255, 0, 0, 255), 2)
        self.add({"b.ktx2": astc})
        self.assertEqual((self.export("astc") / "b.ktx2").read_bytes(), astc)
        self.assertEqual(self.textures("bc")["b"].format, 132)
        self.assertEqual(Texture(self.export("web") / "b.ktx2").levels,
                         self.textures()["a.dds"].levels)

    def test_an_encoders_alpha_of_254_is_opaque(self):
        # Mode 6, with every endpoint 254.
        self.add({"a.dds": dds(98, (4, 4), (2 ** 63 - 64).to_bytes(16, "little"))})
        self.assertEqual(list(self.pixels()["a.dds"][0, 0]), [254, 254, 254, 255])

    def test_a_bc5_normal_map_gets_its_z(self):
        self.add({"n.dds": dds(b"ATI2", (4, 4), (b"\x80\x80" + bytes(6)) * 2),
                  "n.dds.meta": "texture.normal_map = true"})
        self.assertEqual(list(self.pixels()["n.dds"][0, 0]), [128, 128, 255, 255])

    def test_an_uncompressed_one_is_an_ordinary_image(self):
        pixels = random_pixels(8, 4)
        self.add({"a.png": saved(Image.fromarray(pixels)),
                  "a.dds": dds((32, 0xFF0000, 0xFF00, 0xFF, 0xFF000000), (8, 4),
                               pixels[..., [2, 1, 0, 3]].tobytes()),
                  "a.ktx2": ktx2(43, (8, 4), [pixels.tobytes()], srgb=True),
                  "floats.dds": dds(6, (1, 1), numpy.array([1, 2, 300], "<f4").tobytes())})
        out = self.export("bc")
        for name in ("a.dds.ktx2", "a.ktx2"):
            self.assertEqual((out / name).read_bytes(), (out / "a.png.ktx2").read_bytes(), name)
        self.assert_near(Texture(out / "floats.dds.ktx2").images(), [[[[1, 2, 300, 1]]]])


class InModels(ImageStudio):
    EXTENSIONS = {"image/webp": "EXT_texture_webp", "image/ktx2": "KHR_texture_basisu"}

    def assert_true_to_its_files(self, glb):
        root = document(glb)
        for image in root["images"]:
            kind = "webp" if (glb.parent / image["uri"]).read_bytes()[8:12] == b"WEBP" else "ktx2"
            self.assertEqual((image["uri"].rsplit(".")[-1], image["mimeType"]),
                             (kind, f"image/{kind}"))
        used = set()
        for texture in root["textures"]:
            for name, extension in texture["extensions"].items():
                self.assertEqual(name,
                                 self.EXTENSIONS[root["images"][extension["source"]]["mimeType"]])
                used.add(name)
        self.assertEqual(set(root["extensionsUsed"]), used)
        return root

    def test_every_kind_of_image_outside_and_inside(self):
        image = Image.fromarray(random_pixels(8, 8, 3))
        files = {"a.webp": saved(image, "WEBP"), "a.tif": saved(image, "TIFF"), "a.ktx2": BASIS,
                 "a.dds": dds(b"DXT1", (8, 8), random_bytes(32)), "a.png": noise()}
        self.add(files | {
            "out.gltf": gltf(*({"baseColor": name, "occlusion": name} for name in files)),
            "in.gltf": gltf(*({"baseColor": data_uri(content), "occlusion": data_uri(content)}
                              for content in files.values()), names=["x.ktx2", "x.hdr", "x"])})
        for target in ("bc", "web"):
            models = sorted(self.export(target).glob("*.glb"))
            self.assertEqual([len(self.assert_true_to_its_files(glb)["images"]) for glb in models],
                             [10, 10])

    def test_a_source_that_has_the_extensions(self):
        self.add({"a.webp": saved(Image.new("RGB", (4, 4)), "WEBP"), "a.ktx2": BASIS,
                  "a.png": noise(), "a.dds": dds(b"DXT1", (4, 4), bytes(8))})
        for name, uri in {"EXT_texture_webp": "a.webp", "KHR_texture_basisu": "a.ktx2",
                          "MSFT_texture_dds": "a.dds"}.items():
            model = gltf({"baseColor": uri}) | {"extensionsUsed": [name]}
            model["textures"] = [{"extensions": {name: {"source": 0}}}]
            self.add({f"{name}.gltf": model | {"extensionsRequired": [name]}})
            model["images"].append({"uri": "a.png"})
            model["textures"][0]["source"] = 1
            self.add({f"{name}-or-png.gltf": model})
        for glb in self.export("bc").glob("*.glb"):
            self.assertEqual(self.assert_true_to_its_files(glb)["extensionsRequired"],
                             ["KHR_texture_basisu"])
        models = list(self.export("web").glob("*.glb"))
        for glb in models:
            only_basis = glb.name == "KHR_texture_basisu.gltf.glb"
            self.assertEqual(self.assert_true_to_its_files(glb)["extensionsRequired"],
                             ["KHR_texture_basisu" if only_basis else "EXT_texture_webp"])
        self.assertEqual((len(models), validator_errors(models)), (6, []))


class ModelsInThree(BrowserTest):

    def test_each_kind_of_image_draws_as_a_png_does(self):
        red = Image.new("RGBA", (4, 4), "red")
        files = {"a.png": saved(red), "a.webp": saved(red, "WEBP"), "a.tif": saved(red, "TIFF"),
                 "a.dds": dds(b"DXT1", (4, 4), b"\0\xf8" + bytes(6)),
                 "a.ktx2": ktx2(132, (4, 4), [b"\0\xf8" + bytes(6)], srgb=True)}
        extensions = {"a.webp": "EXT_texture_webp", "a.ktx2": "KHR_texture_basisu"}
        game = self.site / "game"
        write_files(game, {"databuild.toml": '[project]\nname = "game"\n' + TARGETS})
        for name, content in files.items():
            model = gltf({"baseColor": name})
            model["materials"][0]["pbrMetallicRoughness"]["metallicFactor"] = 0
            if extension := extensions.get(name):
                model |= {"textures": [{"extensions": {extension: {"source": 0}}}],
                          "extensionsUsed": [extension], "extensionsRequired": [extension]}
            write_files(game / "assets", {name: content, f"{name}.gltf": json.dumps(model)})
        expected = self.render("three", game / "assets/a.png.gltf")
        for target in ("web", "bc"):
            must(game, "export", target, "--targetplatform", target)
            for name in files:
                built = self.render("three", game / target / f"{name}.gltf.glb")
                self.assertLess(difference(built, expected), 2, (target, name))


if __name__ == "__main__":
    unittest.main()
