"""Small models and images, and a project that has a target of each kind."""
import base64
import io
import json
import random
import struct
import subprocess
from urllib.parse import unquote

from PIL import Image
from programs import CHECKOUT, must_json
from studio import Studio

TARGETS = "".join(f'[targets.{name}]\ntexture = "{name}"\n' for name in ("bc", "rgba", "web"))
TRIANGLE = struct.pack("<15f", 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1)
VALIDATE = """
const fs = require("fs"), path = require("path"), [validator, ...files] = process.argv.slice(1);
Promise.all(files.map((file) => require(validator).validateBytes(fs.readFileSync(file), {
  externalResourceFunction: async (uri) =>
    fs.readFileSync(path.join(path.dirname(file), decodeURIComponent(uri))),
}))).then((reports) => console.log(JSON.stringify(reports.flatMap((report) =>
  report.issues.messages.filter((message) => message.severity === 0)))));"""


def saved(image, kind="PNG", **options):
    out = io.BytesIO()
    image.save(out, kind, **options)
    return out.getvalue()


def noise(size=(8, 8), seed=0, mode="RGB"):
    count = size[0] * size[1] * len(mode)
    return saved(Image.frombytes(mode, size, random.Random(seed).randbytes(count)))


def rgba(size, pixels):
    return saved(Image.frombytes("RGBA", size, bytes(value for pixel in pixels for value in pixel)))


def data_uri(content, kind="image/png"):
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def gltf(*materials, names=()):
    """Each material gives a URI for each slot, and may have `alphaMode` and `alphaCutoff`."""
    uris, written = [], []
    for material in materials:
        written.append({"pbrMetallicRoughness": {}})
        for slot, value in material.items():
            if slot.startswith("alpha"):
                written[-1][slot] = value
                continue
            uris += [] if value in uris else [value]
            in_pbr = slot in ("baseColor", "metallicRoughness")
            holder = written[-1]["pbrMetallicRoughness"] if in_pbr else written[-1]
            holder[slot + "Texture"] = {"index": uris.index(value)}
    images = [{"uri": uri} for uri in uris]
    for image, name in zip(images, names):
        image["name"] = name
    return {
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": i}
                                   for i in range(len(materials))]}],
        "materials": written, "images": images,
        "textures": [{"source": i} for i in range(len(uris))],
        "buffers": [{"uri": data_uri(TRIANGLE, "application/octet-stream"), "byteLength": 60}],
        "bufferViews": [{"buffer": 0, "byteLength": 36},
                        {"buffer": 0, "byteOffset": 36, "byteLength": 24}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3",
                       "min": [0, 0, 0], "max": [1, 1, 0]},
                      {"bufferView": 1, "componentType": 5126, "count": 3, "type": "VEC2"}]}


def document(glb):
    content = glb.read_bytes()
    return json.loads(content[20:20 + struct.unpack_from("<I", content, 12)[0]])


def image_files(glb, material=0):
    """By slot, the files that a loader would open for one material."""
    root = document(glb)
    held = root["materials"][material]
    files = {}
    for key, info in (held | held["pbrMetallicRoughness"]).items():
        if key.endswith("Texture"):
            (extension,) = root["textures"][info["index"]]["extensions"].values()
            uri = root["images"][extension["source"]]["uri"]
            files[key.removesuffix("Texture")] = (glb.parent / unquote(uri)).resolve()
    return files


def validator_errors(files):
    validator = CHECKOUT / "tests/validators/node_modules/gltf-validator"
    return json.loads(subprocess.run(["node", "-e", VALIDATE, validator, *files], check=True,
                                     capture_output=True).stdout)


class Ktx2:
    NAMES = {37: "rgba8", 43: "rgba8 srgb", 91: "rgba16", 131: "bc1", 132: "bc1 srgb", 137: "bc3",
             138: "bc3 srgb", 141: "bc5", 145: "bc7", 146: "bc7 srgb"}

    def __init__(self, path):
        content = path.read_bytes()
        number, _, width, height, _, _, _, count = struct.unpack_from("<8I", content, 12)
        self.format, self.size = self.NAMES[number], (width, height)
        places = [struct.unpack_from("<2Q", content, 80 + 24 * i) for i in range(count)]
        self.levels = [content[start:start + length] for start, length in places]


class ArtStudio(Studio):

    def start_again(self):
        super().start_again()
        self.rules("")

    def rules(self, text):
        self.configure(TARGETS + text)

    def build(self, *flags):
        return must_json(self.game, "--compile", "all", "--json", *flags)

    def export(self, target="bc", *flags):
        self.must("export", self.top / target, "--targetplatform", target, *flags)
        return self.top / target

    def texture(self, path, target="bc"):
        return Ktx2(self.export(target) / f"{path}.ktx2")

    def listed(self, *flags):
        lines = self.must("manifest", "list", "--json", *flags).splitlines()
        return {row["path"]: row for row in map(json.loads, lines)}

    def explain(self, path, *flags):
        return must_json(self.game, "explain", path, "--json", *flags)
