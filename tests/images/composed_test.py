"""NAME.texture.json: cubes, arrays and packed channels."""
import json
import unittest

import numpy
from art import noise, saved
from PIL import Image
from programs import must, write_files
from textures import P3_COLORANTS, ImageStudio, dds, icc, psd, random_pixels

from browser import BrowserTest  # isort: skip

FACES = [random_pixels(8, 8, seed=seed) for seed in range(6)]
FACE_FILES = {f"{i}.png": saved(Image.fromarray(face)) for i, face in enumerate(FACES)}


def png(pixels):
    return saved(Image.fromarray(pixels.astype("u1")))


def grid(*rows):
    return png(numpy.vstack([numpy.hstack(row) for row in rows]))


def panorama(height):
    """Each pixel's colour is its direction."""
    down, across = (numpy.mgrid[0:height, 0:2 * height] + 0.5) / height * numpy.pi
    ring = numpy.sin(down)
    return numpy.dstack([-numpy.sin(across) * ring, numpy.cos(down), -numpy.cos(across) * ring])


class Cubes(ImageStudio):

    def test_six_faces_strips_and_crosses_give_one_cube(self):
        px, nx, py, ny, pz, nz = FACES
        gap = px * 0
        sheets = {"row": grid(FACES), "column": grid(*([face] for face in FACES)),
                  "wide": grid([gap, py, gap, gap], [nx, pz, px, nz], [gap, ny, gap, gap]),
                  "tall": grid([gap, py, gap], [nx, pz, px], [gap, ny, gap],
                               [gap, nz[::-1, ::-1], gap])}
        self.add(FACE_FILES | {"six.texture.json": {"cube": list(FACE_FILES)}})
        for name, sheet in sheets.items():
            self.add({f"{name}.png": sheet, f"{name}.texture.json": {"cube": f"{name}.png"}})
        built = self.textures()
        six = built["six.texture.json"]
        self.assertEqual((six.faces, six.layers), (6, 0))
        self.assertEqual(six.levels, [b"".join(built[name].levels[level] for name in FACE_FILES)
                                      for level in range(4)])
        for name in sheets:
            self.assertEqual(built[f"{name}.texture.json"].levels, six.levels, name)
        built = self.textures("bc")
        self.assertEqual(built["six.texture.json"].levels[1],
                         b"".join(built[name].levels[1] for name in FACE_FILES))
        self.assert_near(self.webp("six.texture.json"), numpy.vstack(FACES))

    def test_a_panorama_is_seen_in_each_direction(self):
        self.add({"p.exr": self.exr(panorama(64) + 2), "p.texture.json": {"cube": ["p.exr"]}})
        t, s = (numpy.mgrid[0:32, 0:32] + 0.5) / 16 - 1
        one = numpy.ones_like(s)
        # Vulkan's table of cube map face selection, inverted.
        ways = numpy.stack([numpy.dstack(way) for way in (
            (one, -t, -s), (-one, -t, s), (s, one, t), (s, -one, -t), (s, -t, one),
            (-s, -t, -one))])
        self.assert_near(self.textures()["p.texture.json"].images()[..., :3],
                         ways / numpy.linalg.norm(ways, axis=3, keepdims=True) + 2, 0.004)
        self.assertEqual(self.textures("bc")["p.texture.json"].format, 143)
        self.assertEqual(self.said("web"), {"p.texture.json": ["texture-range"]})
        self.assertEqual(self.webp("p.texture.json").shape, (192, 32, 4))

    def test_a_cube_is_always_whole_blocks(self):
        self.add({"a.png": noise((60, 10)), "a.texture.json": {"cube": "a.png"}})
        built = self.textures("bc")["a.texture.json"]
        self.assertEqual((built.format, built.width, built.height), (132, 12, 12))


class Layers(ImageStudio):

    def test_one_format_holds_every_layer(self):
        self.add(FACE_FILES | {"opaque.png": noise(), "one.texture.json": {"layers": ["0.png"]},
                               "a.texture.json": {"layers": ["opaque.png", "1.png", "/1.png"]}})
        built = self.textures()
        self.assertEqual((built["a.texture.json"].layers, built["one.texture.json"].layers), (3, 1))
        self.assert_near(built["a.texture.json"].images()[1:], [FACES[1]] * 2)
        self.assertEqual(self.textures("bc")["a.texture.json"].format, 138)

    def test_a_strip_is_scaled_to_what_webp_holds(self):
        self.add({"a.png": noise((4, 64)), "a.texture.json": {"layers": ["a.png"] * 300}})
        self.assertEqual(self.webp("a.texture.json").shape, (54 * 300, 3, 4))


class Channels(ImageStudio):

    def test_they_are_exact_and_linear(self):
        self.add(FACE_FILES | {"a.texture.json": {"channels": {"g": "0.png", "b": "1.png:a"}},
                               "b.texture.json": {"channels": {"r": 1, "a": "2.png:g"}},
                               "b.texture.json.meta": 'texture.color_space = "srgb"'})
        built = self.textures()
        none = numpy.zeros((8, 8))
        self.assertEqual((built["a.texture.json"].format, built["b.texture.json"].format), (37, 43))
        self.assert_near(built["a.texture.json"].images()[0],
                         numpy.dstack([none, FACES[0][..., 0], FACES[1][..., 3], none + 255]))
        self.assert_near(built["b.texture.json"].images()[0],
                         numpy.dstack([none + 255, none, none, FACES[2][..., 1]]))

    def test_sixteen_bits_are_kept(self):
        self.add({"h.psd": psd(numpy.array([[[1234]]], "u2"), mode=1),
                  "g.png": png(numpy.array([[2]])),
                  "a.texture.json": {"channels": {"r": "h.psd", "g": "g.png"}}})
        self.assert_near(self.pixels()["a.texture.json"], [[[1234, 514, 0, 65535]]])


class Files(ImageStudio):

    def test_mistakes(self):
        mistakes = [{}, {"cubes": "0.png"}, {"cube": "0.png", "layers": ["0.png"]},
                    {"cube": ["0.png"] * 5}, {"cube": "0.png"}, {"cube": ["wide.png"] * 6},
                    {"layers": []}, {"layers": [1]}, {"layers": ["0.png", "wide.png"]},
                    {"layers": ["0.png", "hdr.psd"]}, {"channels": {"x": "0.png"}},
                    {"channels": {"r": "0.png:q"}}, {"channels": {"r": 1}},
                    {"channels": {"r": "0.png", "g": 2}}, {"layers": ["cube.dds"]}]
        files = {f"{i}.texture.json": mistake for i, mistake in enumerate(mistakes)}
        self.add(FACE_FILES | files | {"wide.png": noise((8, 4)),
                                       "cube.dds": dds(b"DXT1", (4, 4), bytes(48), cube=True),
                                       "hdr.psd": psd(numpy.ones((8, 8, 3), "f4"))})
        self.assertEqual(self.said(), dict.fromkeys(files, ["texture-composition"]))

    def test_a_damaged_image_is_named_where_it_is_used(self):
        self.add({"a.png": noise()[:60], "a.texture.json": '{"layers":\n  ["a.png"]}'})
        self.assertIn("a.texture.json:2:4: error[texture-cut-off]: 'a.png': the PNG file ends",
                      self.refused("--compile", "all"))

    def test_an_edit_and_a_move_are_followed(self):
        self.add({"a.png": FACE_FILES["0.png"], "a.texture.json": {"channels": {"r": "a.png:b"}}})
        self.build()
        self.must("mv", "assets/a.png", "assets/b.png")
        self.assertEqual(json.loads((self.assets / "a.texture.json").read_text()),
                         {"channels": {"r": "b.png:b"}})
        self.add({"b.png": FACE_FILES["1.png"]})
        self.assert_near(self.pixels()["a.texture.json"][..., 0], FACES[1][..., 2])

    def test_a_worker_gives_the_same_bytes(self):
        light = self.exr(panorama(128) + 2)
        tagged = saved(Image.fromarray(random_pixels(384, 64)), icc_profile=icc(P3_COLORANTS, 2))
        for i in range(6):
            self.add({f"{i}.exr": light + bytes(i), f"{i}.png": tagged + bytes(i),
                      f"exr{i}.texture.json": {"cube": f"{i}.exr"},
                      f"png{i}.texture.json": {"cube": f"{i}.png"}})
        flags = ("--targetplatform", "bc", "-j1")
        local = self.build(*flags, "--state-dir", self.top / "local")
        url = self.start("--store", self.top / "farm", program="databuild-worker")
        trace = self.top / "trace.json"
        far = self.build(*flags, "--distribute", "--remote", url, "--trace", trace)
        self.assertEqual((far["manifests"], far["diagnostics"]), (local["manifests"], []))
        self.assertRegex(trace.read_text(), r'\.(json|exr|png)"[^\n]*worker')

    def test_it_is_as_hidden_as_its_images(self):
        self.configure("")
        self.add({"secret.png": noise(), "a.texture.json": {"layers": ["secret.png"]},
                  "open.png": noise(seed=1), "b.texture.json": {"layers": ["open.png"]},
                  "secret.png.meta": 'stage = "development"'})
        self.assertEqual(self.shipped(), {"open.png", "b.texture.json"})


class InThree(BrowserTest):
    LOOK = """const [url, done] = arguments;
    (async () => {
      const THREE = await import("three");
      const { KTX2Loader } = await import("three/addons/loaders/KTX2Loader.js");
      const renderer = new THREE.WebGLRenderer();
      renderer.setSize(1, 1);
      const scene = new THREE.Scene(), camera = new THREE.PerspectiveCamera(1);
      scene.background = await new KTX2Loader().detectSupport(renderer).loadAsync(url);
      const gl = renderer.getContext();
      return [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, -1]].map((way) => {
        const pixel = new Uint8Array(4);
        camera.lookAt(...way);
        renderer.render(scene, camera);
        gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
        return [...pixel].slice(0, 3);
      });
    })().then(done, (error) => done(String(error)));"""

    def test_a_cube_is_a_sky(self):
        write_files(self.site, {
            "game/databuild.toml": '[project]\nname = "game"\n[targets.pc]\ntexture = "bc"\n',
            "game/assets/sky.png": png(128 + 100 * panorama(256)),
            "game/assets/sky.texture.json": '{"cube": "sky.png"}'})
        must(self.site / "game", "export", "out")
        seen = self.browser.execute_async_script(self.LOOK, "/game/out/sky.texture.json.ktx2")
        self.assert_quiet_console()
        # three.js mirrors a cube in X, to suit its right-handed space.
        ways = numpy.array([[-1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, -1]])
        self.assertLess(numpy.abs(seen - (128 + 100 * ways)).max(), 8, seen)


if __name__ == "__main__":
    unittest.main()
