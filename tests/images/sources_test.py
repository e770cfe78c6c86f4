"""PSD, TIFF, WebP and OpenEXR files as other programs write them, and colour profiles."""
import io
import os
import subprocess
import unittest

import numpy
from art import noise, saved
from PIL import Image, ImageCms
from programs import BIN, must
from textures import (P3_COLORANTS, SRGB_COLORANTS, ImageStudio, dds, icc, ktx2, opened, press_icc,
                      psd, random_bytes, random_pixels)

LINEAR = 'texture.color_space = "linear"'


def opaque(colors, full=255):
    return numpy.dstack([colors, numpy.full(colors.shape[:2], full)])


def encoded(light):
    return 255 * numpy.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


class Tiff(ImageStudio):

    def test_every_layout_and_compression(self):
        # Enough for LZW to fill its table, and flat in part so that it has long phrases.
        pixels = random_pixels(83, 71)
        pixels[20:40] = 77
        Image.fromarray(pixels).save(self.top / "in.png")
        forms = ["-compress none", "-compress lzw", "-compress zip", "-compress rle",
                 "-compress zstd", "-compress lzw -define tiff:predictor=1",
                 "-compress lzw -interlace plane", "-compress zip -define tiff:rows-per-strip=7",
                 "-compress lzw -define tiff:tile-geometry=32x16",
                 "-compress zip -define tiff:tile-geometry=16x48 -interlace plane",
                 "-compress lzw -depth 16 -define tiff:endian=msb", "-compress zip -depth 16"]
        for i, form in enumerate(forms):
            self.tool("convert", "in.png", *form.split(), self.assets / f"{i}.tif")
        self.tool("convert", "in.png", f"TIFF64:{self.assets}/big.tiff")
        built = self.pixels()
        self.assertEqual(len(built), len(forms) + 1)
        for name, found in built.items():
            self.assert_near(found, pixels, what=name)

    def test_kinds_of_pixel_match_pillow(self):
        image = Image.fromarray(random_pixels(37, 21, 3))
        files = {f"{mode}.tif": saved(image.convert(mode), "TIFF")
                 for mode in ("1", "L", "LA", "P", "CMYK")}
        files["jpeg.tif"] = saved(image, "TIFF", compression="jpeg")
        image.save(self.top / "in.png")
        self.tool("convert", "in.png", "-colors", "16", "-depth", "4", "four.tif")
        files["four.tif"] = (self.top / "four.tif").read_bytes()
        self.add(files | {"turned.tif": saved(image, "TIFF", tiffinfo={274: 6})})
        built = self.pixels()
        for name, content in files.items():
            self.assert_near(built[name], opened(content), what=name)
        self.assert_near(built["turned.tif"], opaque(numpy.rot90(numpy.asarray(image), -1)))

    def test_floats_are_hdr_and_associated_alpha_is_divided_out(self):
        values = random_pixels(9, 5) / 16
        values[..., 3] = 0.5
        self.exr(values)
        for kind in ("float", "half"):
            self.tool("oiiotool", "made.exr", "-d", kind, "--attrib", "tiff:half", "1",
                      "--compression", "zip", "-o", self.assets / f"{kind}.tif")
        built = self.pixels()
        for name in ("float.tif", "half.tif"):
            self.assert_near(built[name], values * (2, 2, 2, 1), what=name)


class Psd(ImageStudio):

    def test_what_imagemagick_writes(self):
        pixels = random_pixels(33, 9, 3)
        pixels[3:6] = 9
        Image.fromarray(pixels).save(self.top / "in.png")
        for name, form in {"rle": "-compress rle", "raw": "-compress none",
                           "deep": "-depth 16 -compress rle"}.items():
            self.tool("convert", "in.png", *form.split(), self.assets / f"{name}.psd")
        built = self.pixels()
        self.assertEqual(len(built), 3)
        for name, found in built.items():
            self.assert_near(found, opaque(pixels), what=name)

    def test_a_fourth_channel_is_transparency_alpha_or_a_selection(self):
        # Red at an alpha of 0.2, which Photoshop blends with white.
        stored = numpy.array([[[255, 204, 204, 51], [1, 2, 3, 255]]], "u1")
        self.add({"layered.psd": psd(stored, -1), "deep.psd": psd(stored * numpy.uint16(257), -1),
                  "flat.psd": psd(stored), "selection.psd": psd(stored, 2)})
        self.assertEqual(self.said(), {"selection.psd": ["texture-alpha-dropped"]})
        built = self.pixels()
        for name in ("layered.psd", "deep.psd"):
            self.assert_near(built[name], [[[255, 0, 0, 51], [1, 2, 3, 255]]], what=name)
        self.assert_near(built["flat.psd"], stored)
        self.assert_near(built["selection.psd"], opaque(stored[..., :3]))

    def test_grey_cmyk_and_hdr(self):
        self.add({"grey.psd": psd(numpy.array([[[70]]], "u1"), mode=1),
                  "cmyk.psd": psd(numpy.array([[[255, 0, 100, 51]]], "u1"), mode=4),
                  "hdr.psd": psd(numpy.array([[[0.25, 8, 300]]], "f4"))})
        self.assertEqual({name: list(found[0, 0]) for name, found in self.pixels().items()},
                         {"grey.psd": [70, 70, 70, 255], "cmyk.psd": [51, 0, 20, 255],
                          "hdr.psd": [0.25, 8, 300, 1]})

    def test_no_merged_picture_is_an_error(self):
        self.add({"a.psd": psd(random_pixels(2, 2, 3), 1, resources={1057: b"\0\0\0\1\0"})})
        self.assertIn("Maximize Compatibility", self.refused("--compile", "all"))

    def test_init_ignores_only_one_whose_export_lies_beside_it(self):
        picture = psd(random_pixels(4, 4, 3))
        self.add({"art/Hero [1].psd": picture, "art/hero [1].png": noise(), "sky.psd": picture,
                  "sky.png": noise(), "art/sky.psd": picture}, self.top / "new/assets")
        must(self.top / "new", "init")
        must(self.top / "new", "export", "out")
        self.assertEqual([str(path.relative_to(self.top / "new/out"))
                          for path in self.top.glob("new/out/**/*.psd*")], ["art/sky.psd.ktx2"])


class Webp(ImageStudio):

    def test_it_is_decoded_and_on_the_web_is_passed_on(self):
        image = Image.fromarray(random_pixels(19, 11))
        files = {"exact.webp": saved(image, "WEBP", lossless=True),
                 "lossy.webp": saved(image.convert("RGB"), "WEBP"),
                 "alpha.webp": saved(image, "WEBP")}
        self.add(files)
        built, web = self.pixels(), self.export("web")
        for name, content in files.items():
            self.assert_near(built[name], opened(content), what=name)
            self.assertEqual((web / name).read_bytes(), content)
        self.add({"lossy.webp.meta": "texture.max_size = 8"})
        self.assertEqual(self.webp("lossy").shape, (5, 8, 4))

    def test_an_animation_stays_raw(self):
        first, second = (Image.fromarray(random_pixels(8, 8, 3, seed)) for seed in (1, 2))
        content = saved(first, "WEBP", save_all=True, append_images=[second])
        self.add({"a.webp": content})
        self.assertEqual((self.export("bc") / "a.webp").read_bytes(), content)


class Exr(ImageStudio):

    def test_layouts(self):
        values = random_pixels(21, 40, 3) / 8
        forms = {"zip": (), "piz": ("-d", "half", "--compression", "piz"),
                 "tiled": ("--tile", 16, 16), "moved": ("--origin", "-5+7", "--fullpixels"),
                 "layer": ("--chnames", "View.Combined.R,View.Combined.G,View.Combined.B")}
        self.add({f"{name}.exr": self.exr(values, *form) for name, form in forms.items()})
        self.add({"grey.exr": self.exr(values[..., :1], "--chnames", "Z"),
                  "cropped.exr": self.exr(values, "--crop", "4x4+2+3")})
        built = self.pixels()
        for name in forms:
            self.assert_near(built[f"{name}.exr"], opaque(values, 1), what=name)
        self.assert_near(built["grey.exr"], opaque(values[..., [0, 0, 0]], 1))
        cropped = numpy.zeros_like(values)
        cropped[3:7, 2:6] = values[3:7, 2:6]
        self.assert_near(built["cropped.exr"], opaque(cropped, 1))

    def test_alpha_and_signs_are_kept_on_every_target(self):
        clear = self.exr(numpy.full((4, 4, 4), (2, 1, 0, 0.25)))
        self.add({"clear.exr": clear, "data.exr": clear, "data.exr.meta": LINEAR,
                  "signed.exr": self.exr(numpy.full((4, 4, 3), (-3, 0, 3)))})
        built = self.textures("bc")
        for name, pixel in {"clear.exr": [8, 4, 0, 0.25], "data.exr": [2, 1, 0, 0.25],
                            "signed.exr": [-3, 0, 3, 1]}.items():
            for level in (0, 2):
                self.assertEqual(list(built[name].images(level)[0, 0, 0]), pixel, name)
        self.assertEqual(self.textures("astc")["signed.exr"].format, 97)
        self.assertEqual((self.export("web") / "clear.exr").read_bytes(), clear)
        self.add({"clear.exr.meta": "texture.max_size = 1"})
        self.assert_near(self.read_floats(self.export("web") / "clear.exr"), [[[2, 1, 0]]])
        self.add({"clear.exr.meta": 'texture.format = "bc6h"'})
        self.assertEqual(self.said("bc"), {"clear.exr": ["texture-format"]})

    def test_values_that_no_half_holds(self):
        self.add({"a.exr": self.exr(numpy.array([[[1e9, numpy.nan, 1]]]))})
        self.assertEqual(self.said(), {"a.exr": ["texture-range"]})
        self.assert_near(self.pixels()["a.exr"], [[[65504, 0, 1, 1]]])

    def test_other_primaries_are_converted(self):
        # ACEScg's form of Rec. 709's red, and white.
        values = numpy.array([[[0.6131, 0.0702, 0.0206], [1, 1, 1]]]) * 4
        self.add({"a.exr": self.exr(values, "--attrib:type=float[8]", "chromaticities",
                                    "0.713,0.293,0.165,0.830,0.128,0.044,0.32168,0.33767")})
        self.assert_near(self.pixels()["a.exr"], [[[4, 0, 0, 1], [4, 4, 4, 1]]], 0.01)


class Profiles(ImageStudio):
    COLORS = random_pixels(16, 16, 3) // 3 + 100

    def tagged(self, profile):
        image = Image.fromarray(self.COLORS)
        return {"a.png": saved(image, icc_profile=profile),
                "a.tif": saved(image, "TIFF", icc_profile=profile),
                "a.webp": saved(image, "WEBP", lossless=True, icc_profile=profile),
                "a.jpg": saved(image, "JPEG", quality=100, subsampling=0, icc_profile=profile),
                "a.psd": psd(self.COLORS, resources={1039: profile})}

    def assert_untouched(self, files):
        for name, found in self.pixels().items():
            self.assert_near(found, opened(files[name]), what=name)

    def test_colour_is_converted_and_data_is_not(self):
        files = self.tagged(icc(P3_COLORANTS, 1.75))
        self.add(files)
        matrix = numpy.array(P3_COLORANTS) @ numpy.linalg.inv(SRGB_COLORANTS)
        built = self.pixels()
        for name, content in files.items():
            light = (opened(content)[..., :3] / 255) ** 1.75 @ matrix
            self.assert_near(built[name], opaque(encoded(light)), 1, name)
        self.assertNotIn(b"ICCP", (self.export("web") / "a.webp").read_bytes())
        self.rules(f'[[rule]]\nmatch = "*"\n{LINEAR}')
        self.assert_untouched(files)

    def test_grey_and_sixteen_bits_keep_their_alpha(self):
        levels = random_pixels(16, 16, 2)
        self.add({"grey.png": saved(Image.fromarray(levels), icc_profile=icc((), 1)),
                  "deep.psd": psd(levels[..., [0, 0, 0, 1]] * numpy.uint16(257),
                                  resources={1039: icc(SRGB_COLORANTS, 1)})})
        expected = numpy.dstack([encoded(levels[..., [0, 0, 0]] / 255), levels[..., 1]])
        built = self.pixels()
        for name in ("grey.png", "deep.psd"):
            self.assert_near(built[name], expected, 1.2, name)

    def test_cmyk(self):
        profile = press_icc()
        image = Image.frombytes("CMYK", (8, 8), random_bytes(256))
        files = {"a.tif": saved(image, "TIFF", icc_profile=profile),
                 "a.jpg": saved(image, "JPEG", icc_profile=profile)}
        self.add(files)
        built = self.pixels()
        for name, content in files.items():
            theirs = ImageCms.profileToProfile(
                Image.open(io.BytesIO(content)), io.BytesIO(profile),
                ImageCms.createProfile("sRGB"), ImageCms.Intent.RELATIVE_COLORIMETRIC, "RGB",
                flags=ImageCms.FLAGS["BLACKPOINTCOMPENSATION"])
            self.assert_near(built[name], opaque(numpy.asarray(theirs)), 1, name)

    def test_srgb_changes_nothing(self):
        files = self.tagged(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
        self.add(files)
        self.assertEqual(self.said(), {})
        self.assert_untouched(files)

    def test_one_that_cannot_be_used_is_a_warning(self):
        for profile in (b"nonsense", icc(P3_COLORANTS, 2)[:150], icc((), 1)):
            files = self.tagged(profile)
            self.add(files)
            self.assertEqual(self.said(), dict.fromkeys(files, ["texture-profile"]))
            self.assert_untouched(files)

    def test_libraries_are_loaded_only_for_a_file_that_needs_them(self):

        def loaded():
            subprocess.run([BIN / "databuild", "--compile", "all"], cwd=self.game, check=True,
                           capture_output=True, env=os.environ | {
                               "LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(self.top / "loaded")})
            logs = list(self.top.glob("loaded.*"))
            text = "".join(log.read_text() for log in logs)
            for log in logs:
                log.unlink()
            return {name for name in ("liblcms2", "libOpenEXR") if name in text}

        self.add({"plain.png": noise(), "plain.psd": psd(self.COLORS)})
        self.assertEqual(loaded(), set())
        self.add(self.tagged(icc(P3_COLORANTS, 2)))
        self.assertEqual(loaded(), {"liblcms2"})
        self.add({"a.exr": self.exr(self.COLORS / 8)})
        self.assertIn("libOpenEXR", loaded())
        self.assertEqual(loaded(), set())


class Damage(ImageStudio):

    def samples(self):
        image = Image.fromarray(random_pixels(16, 16))
        return {"psd": psd(numpy.asarray(image), -1), "tif": saved(image, "TIFF"),
                "tiff": saved(image, "TIFF", compression="tiff_lzw")[:-4],
                "webp": saved(image, "WEBP"), "exr": self.exr(random_pixels(16, 16, 3) / 8),
                "dds": dds(98, (8, 8), random_bytes(80), mips=2),
                "ktx2": ktx2(145, (8, 8), [random_bytes(64), random_bytes(16)])}

    def test_a_cut_off_file_fails_alone(self):
        cut = {f"{length}.{suffix}": content[:length] for suffix, content in self.samples().items()
               for length in {*range(1, len(content), len(content) // 20), len(content) - 9}}
        self.add(cut | {"whole.png": noise()})
        said = self.said()
        self.assertEqual(set(said), set(cut))
        self.assertEqual({code for codes in said.values() for code in codes},
                         {"texture-cut-off", "texture-corrupt", "texture-unknown-format"})

    def test_a_changed_byte_builds_or_has_a_cause(self):
        for suffix, content in self.samples().items():
            places = [*range(4, 148, 3), *range(len(content) - 130, len(content), 5)]
            for at in places:
                changed = bytes([content[at] ^ 0x41])
                self.add({f"{at}.{suffix}": content[:at] + changed + content[at + 1:]})
        codes = {code for codes in self.said().values() for code in codes}
        self.assertIn("texture-too-large", codes)
        self.assertEqual({code for code in codes if not code.startswith("texture-")}, set())


if __name__ == "__main__":
    unittest.main()
