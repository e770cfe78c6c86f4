"""Models, in 3D."""
import base64
import io
import json
import unittest

import numpy
from page_fixture import PageTest
from PIL import Image
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

RED, GREEN, BLUE = (200, 0, 0), (0, 200, 0), (0, 0, 200)
FLAG = "flag #1.gltf"
THUMBNAILS = """const [paths, done] = arguments;
import("/page/model.js").then(({modelThumbnail}) => Promise.all(paths.map((path) =>
  modelThumbnail(path).then((canvas) => canvas.toDataURL(), String)))).then(done);"""
# Counts contexts, frames, and the buffers that the GPU holds.
SPY = """window.gpu = {contexts: new Set(), frames: 0, buffers: 0};
for (const [name, count, step] of [
    ["clear", "frames", 1], ["createBuffer", "buffers", 1], ["deleteBuffer", "buffers", -1]]) {
  const real = WebGL2RenderingContext.prototype[name];
  WebGL2RenderingContext.prototype[name] = function (...all) {
    gpu.contexts.add(this);
    gpu[count] += step;
    return real.apply(this, all);
  };
}"""


class Flag:
    """A glTF of a square of 128 triangles that faces +Z, with flag.png on it."""

    def __init__(self):
        self.data = b""
        self.json = {"asset": {"version": "2.0"}, "accessors": [], "bufferViews": [],
                     "images": [{"uri": "flag.png"}], "textures": [{"source": 0}],
                     "materials": [{"pbrMetallicRoughness": {
                         "baseColorTexture": {"index": 0}, "metallicFactor": 0}}],
                     "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}]}
        self.points = numpy.array([(x / 8, y / 8, 0) for y in range(9) for x in range(9)])
        corners = [9 * y + x + step for y in range(8) for x in range(8)
                   for step in (0, 1, 10, 0, 10, 9)]
        self.primitive = {"material": 0, "indices": self.add(corners, "<u2"), "attributes": {
            "POSITION": self.add(self.points), "NORMAL": self.add([(0, 0, 1)] * 81),
            "TEXCOORD_0": self.add([(x, 1 - y) for x, y, _ in self.points])}}
        self.json["meshes"] = [{"primitives": [self.primitive]}]

    def add(self, values, kind="<f4"):
        rows = numpy.array(values, kind).reshape(len(values), -1)
        self.json["bufferViews"].append(
            {"buffer": 0, "byteOffset": len(self.data), "byteLength": rows.nbytes})
        self.json["accessors"].append({
            "bufferView": len(self.json["accessors"]), "count": len(rows),
            "componentType": 5126 if kind == "<f4" else 5123,
            "type": ["SCALAR", "VEC2", "VEC3", "VEC4"][rows.shape[1] - 1],
            "min": rows.min(0).tolist(), "max": rows.max(0).tolist()})
        self.data += rows.tobytes()
        return len(self.json["accessors"]) - 1

    def animate(self, name, node, path, *values):
        self.json.setdefault("animations", []).append({
            "name": name, "samplers": [{"input": self.add([0, 2]), "output": self.add(values)}],
            "channels": [{"sampler": 0, "target": {"node": node, "path": path}}]})

    def text(self):
        uri = "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        return json.dumps({**self.json, "buffers": [{"uri": uri, "byteLength": len(self.data)}]})


def decoded(url):
    return numpy.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))), int)


def place(picture, colour):
    """The mean column and row of the pixels of that hue, as shares of the picture; or None."""
    channel = colour.index(200)
    others = numpy.delete(picture[..., :3], channel, 2).max(2)
    rows, columns = numpy.nonzero(picture[..., channel] > others + 80)
    return (columns.mean() / picture.shape[1], rows.mean() / len(picture)) if len(rows) else None


class Models(PageTest):
    needs_webgl = True

    def paint(self, top, bottom):
        image = Image.new("RGB", (128, 128), top)
        image.paste(bottom, (0, 64, 128, 128))
        image.save(self.project / "assets/flag.png")

    def show(self, flag, settings=""):
        self.paint(RED, BLUE)
        self.write(f"assets/{FLAG}", flag.text())
        self.write(f"assets/{FLAG}.meta", settings)
        self.serve()
        self.open("asset", path=FLAG)

    def control(self, name):
        return self.until(lambda: self.all(f"#model-{name}")[0])

    def picture(self):
        """After the frame that is due."""
        return decoded(self.browser.execute_async_script(
            "requestAnimationFrame(() => arguments[1](arguments[0].toDataURL()))",
            self.control("canvas")))

    def find(self, colour):
        return self.until(lambda: place(self.picture(), colour))

    def gpu(self, what):
        return self.browser.execute_script(f"return gpu.{what}")

    def test_a_compressed_model_follows_its_texture_and_keeps_the_camera(self):
        self.show(Flag(), "model.compress = true\nmodel.quantize = true\n")
        first = self.find(RED)
        self.assertLess(first[1] + 0.2, self.find(BLUE)[1])
        self.see("Triangles\n128\nDraw calls\n1\nMaterials\n1\nTextures\n1\nSize\n1 × 1 × 0")

        self.control("canvas").send_keys("-", Keys.SHIFT, Keys.RIGHT * 3)
        moved = self.find(RED)
        self.assertGreater(moved[0], first[0] + 0.05)
        self.paint(GREEN, BLUE)
        numpy.testing.assert_allclose(self.find(GREEN), moved, atol=0.005)
        self.assertEqual(self.browser.switch_to.active_element, self.control("canvas"))
        # Its back is not drawn.
        self.control("canvas").send_keys(Keys.LEFT * 12)
        self.assertEqual(self.picture().max(), 0)
        self.control("reset").send_keys(Keys.ENTER)
        numpy.testing.assert_allclose(self.find(GREEN), first, atol=0.005)

        self.write("assets/other.gltf", Flag().text().replace("flag.png", "broken.png"))
        self.write("assets/broken.png", "broken")
        self.until(lambda: self.call("/api/asset", path="other.gltf").get("compiled"))
        self.open("asset", path="other.gltf")
        self.see("Drawn without broken.png", ".faults")
        self.until(lambda: self.picture()[..., 3].any())
        self.assertIsNone(place(self.picture(), BLUE))

    def test_a_skin_plays_at_each_level_of_detail(self):
        flag = Flag()
        flag.primitive["attributes"].update(JOINTS_0=flag.add([(0, 0, 0, 0)] * 81, "<u2"),
                                            WEIGHTS_0=flag.add([(1, 0, 0, 0)] * 81))
        flag.json.update(nodes=[{"mesh": 0, "skin": 0}, {}], scenes=[{"nodes": [0, 1]}],
                         skins=[{"joints": [1]}])
        flag.animate("<b>slide", 1, "translation", (0, 0, 0), (0.5, 0, 0))
        self.show(flag, "model.lods = [0.25]\n")
        rest = self.find(RED)
        lower = self.call("/api/asset", path=FLAG)["facts"]["lod1_triangles"]
        self.assertLessEqual(lower, 32)
        levels = Select(self.control("level"))
        self.assertEqual([option.text for option in levels.options],
                         ["LOD 0 · 128 triangles", f"LOD 1 · {lower} triangles"])

        self.control("wireframe").send_keys(Keys.SPACE)
        wires = (self.picture()[..., 1] > 120).sum()
        levels.select_by_index(1)
        self.see(f"Triangles\n{lower}\n")
        self.assertTrue(0 < (self.picture()[..., 1] > 120).sum() < wires * 0.8)
        self.control("wireframe").send_keys(Keys.SPACE)

        Select(self.control("animation")).select_by_visible_text("<b>slide")
        self.until(lambda: self.find(RED)[0] > rest[0] + 0.03)
        self.control("time").send_keys(Keys.HOME, Keys.END)
        self.see("Play\n2.00 / 2.00 s")
        end = self.find(RED)
        self.assertGreater(end[0], rest[0] + 0.15)
        self.paint(GREEN, BLUE)
        numpy.testing.assert_allclose(self.find(GREEN), end, atol=0.005)
        self.assertEqual(levels.first_selected_option.text, f"LOD 1 · {lower} triangles")
        Select(self.control("animation")).select_by_visible_text("Rest pose")
        numpy.testing.assert_allclose(self.find(GREEN), rest, atol=0.005)

    def test_morphs_and_instances_are_drawn_and_nothing_is_spent_on_what_is_not_shown(self):
        flag = Flag()
        flag.primitive["targets"] = [{"POSITION": flag.add([(0, 0.4, 0)] * 81)}]
        flag.animate("rise", 0, "weights", 0, 1)
        places = flag.add([(x, 0, 0) for x in (0, 2, 4)])
        flag.json["nodes"].append({"mesh": 1, "extensions": {
            "EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}}})
        flag.json["meshes"].append(
            {"primitives": [{key: flag.primitive[key] for key in ("attributes", "indices")}]})
        flag.json["nodes"][0]["translation"] = [0, 1, 0]
        flag.json.update(scenes=[{"nodes": [0, 1]}],
                         extensionsUsed=["EXT_mesh_gpu_instancing", "ACME_glitter"])
        self.paint(RED, BLUE)
        self.write(f"assets/{FLAG}", flag.text())
        self.serve()
        self.open("asset", path="sounds/pickup.wav")
        self.until(lambda: self.all("audio"))
        self.assertNotIn("/three/", self.browser.execute_script(
            "return JSON.stringify(performance.getEntriesByType('resource'))"))
        self.browser.execute_script(SPY)

        self.open("asset", path=FLAG)
        self.see("Triangles\n512\nDraw calls\n2")
        self.see("Drawn without ACME_glitter", ".faults")
        rest = self.find(RED)
        self.control("play").send_keys(Keys.ENTER)
        self.until(lambda: self.find(RED)[1] < rest[1] - 0.02)
        self.control("play").send_keys(Keys.ENTER)
        paused, frames = self.picture(), self.gpu("frames")
        numpy.testing.assert_array_equal(self.picture(), paused)
        self.assertEqual(self.gpu("frames"), frames)

        self.open("asset", path="models/block.obj")
        self.see("Triangles\n12\n")
        self.until(lambda: self.gpu("buffers") > 0)
        self.open("asset", path="sounds/pickup.wav")
        self.until(lambda: self.gpu("buffers") == 0)
        self.assertEqual(self.gpu("contexts.size"), 1)

    def test_thumbnails_are_drawn_once_for_each_version(self):
        self.write("assets/broken.gltf", "{")
        self.show(Flag())
        self.find(RED)
        self.open("build")
        self.until(lambda: not self.all("#model-canvas"))
        self.browser.execute_script(SPY)

        def thumbnails(*paths):
            return self.browser.execute_async_script(THUMBNAILS, paths)
        broken, first, second = thumbnails("broken.gltf", FLAG, FLAG)
        self.assertEqual(broken, "Error: broken.gltf has no compiled form")
        self.assertEqual((first, self.gpu("frames")), (second, 1))
        self.assertEqual(decoded(first).shape, (160, 160, 4))
        self.assertLess(place(decoded(first), RED)[1], place(decoded(first), BLUE)[1])
        self.paint(GREEN, BLUE)
        self.until(lambda: place(decoded(thumbnails(FLAG)[0]), GREEN))

    def test_without_webgl_it_says_so_and_still_counts(self):
        self.serve()
        self.open("build")
        self.browser.execute_script("""const real = HTMLCanvasElement.prototype.getContext;
          HTMLCanvasElement.prototype.getContext = function (kind) {
            return kind === "2d" ? real.call(this, kind) : null;
          };""")
        self.open("asset", path="models/block.obj")
        self.see("This browser has no WebGL 2, so the model cannot be drawn.\nTriangles\n12")
        self.assertFalse(self.control("reset").is_displayed())


if __name__ == "__main__":
    unittest.main()
