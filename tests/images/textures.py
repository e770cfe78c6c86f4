"""Writes PSD, DDS, KTX2 and ICC files by their specifications, and reads what a build gives."""
import io
import json
import struct
import subprocess
import sys
from pathlib import Path

import numpy
from art import TARGETS, ArtStudio
from PIL import Image
from programs import run

# For browser.py.
sys.path.append(str(Path(__file__).parent.with_name("engines")))

SRGB_COLORANTS = ((0.4361, 0.2225, 0.0139), (0.3851, 0.7169, 0.0971), (0.1431, 0.0606, 0.7141))
P3_COLORANTS = ((0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841))
D50 = (0.9642, 1, 0.8249)


def random_pixels(width, height, channels=4, seed=0):
    return numpy.random.default_rng(seed).integers(0, 256, (height, width, channels), "u1")


def random_bytes(count, seed=0):
    return numpy.random.default_rng(seed).bytes(count)


def opened(content):
    """RGBA, as Pillow decodes it."""
    return numpy.asarray(Image.open(io.BytesIO(content)).convert("RGBA"))


def xyz(values):
    return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(value * 65536) for value in values))


def profile_of(device_and_spaces, tags):
    tags = tags | {b"wtpt": xyz(D50)}
    table, data, start = b"", b"", 132 + 12 * len(tags)
    for name, value in tags.items():
        table += name + struct.pack(">II", start + len(data), len(value))
        data += value
    header = struct.pack(">I4xI12s12x4s28x", start + len(data), 0x02100000, device_and_spaces,
                         b"acsp") + xyz(D50)[8:]
    return header.ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + data


def icc(colorants, gamma):
    """A display's profile. Without colorants, it is grey."""
    curve = b"curv" + struct.pack(">IIHH", 0, 1, round(gamma * 256), 0)
    if not colorants:
        return profile_of(b"mntrGRAYXYZ ", {b"kTRC": curve})
    tags = {}
    for letter, colorant in zip((b"r", b"g", b"b"), colorants):
        tags |= {letter + b"XYZ": xyz(colorant), letter + b"TRC": curve}
    return profile_of(b"mntrRGB XYZ ", tags)


def press_icc():
    """A CMYK profile, with the Lab colour of each mix of whole inks."""
    corners = bytes(value for c, m, y, k in numpy.ndindex(2, 2, 2, 2) for value in (
        255 - 50 * c - 60 * m - 10 * y - 110 * k, 128 - 20 * c + 30 * m, 128 - 20 * c + 40 * y))
    matrix = (numpy.eye(3) * 65536).astype(">i4").tobytes()
    line = bytes(range(256))
    return profile_of(b"prtrCMYKLab ", {
        b"A2B0": b"mft1\0\0\0\0\4\3\2\0" + matrix + line * 4 + corners + line * 3})


def psd(pixels, layers=0, mode=3, resources=None):
    """Uncompressed. Its layers are only a count, which is all that says what a channel is."""

    def section(data):
        return struct.pack(">I", len(data)) + data

    height, width, channels = pixels.shape
    count = struct.pack(">hxx", layers)
    tagged = section(b"") * 2 + b"8BIMLr%d" % (pixels.itemsize * 8) + section(count)
    return (struct.pack(">4sH6xHIIHH", b"8BPS", 1, channels, height, width, pixels.itemsize * 8,
                        mode) + section(b"") +
            section(b"".join(b"8BIM" + struct.pack(">HH", key, 0) + section(value) +
                             bytes(len(value) % 2) for key, value in (resources or {}).items())) +
            section(b"" if not layers else section(count) if pixels.itemsize == 1 else tagged) +
            b"\0\0" + pixels.transpose(2, 0, 1).astype(pixels.dtype.newbyteorder(">")).tobytes())


def dds(kind, size, data, mips=1, cube=False, layers=1, depth=0):
    """`kind` is a four-letter code, a DXGI number, or bits and four masks."""
    code = b"DX10" if isinstance(kind, int) else kind
    pixels = (struct.pack("<I4s20x", 4, code) if isinstance(code, bytes) else
              struct.pack("<I4x5I", 0x41 if kind[4] else 0x40, *kind))
    header = (struct.pack("<4s7I44xI", b"DDS ", 124, 0x21007, size[1], size[0], 0, depth, mips, 32)
              + pixels + struct.pack("<2I12x", 0x1000, 0xFE00 * cube | 0x200000 * (depth > 0)))
    if code == b"DX10":
        header += struct.pack("<5I", kind, 4 if depth else 3, 4 * cube, layers, 0)
    return header + data


def ktx2(number, size, levels, srgb=False, scheme=0, pack=bytes, depth=0):
    descriptor = struct.pack("<IIHH4B28x", 44, 0, 2, 40, 0, 1, 1 + srgb, 0)
    start = 80 + 24 * len(levels)
    index, data = b"", descriptor
    for level in levels:
        index += struct.pack("<3Q", start + len(data), len(pack(level)), len(level))
        data += pack(level)
    return (b"\xabKTX 20\xbb\r\n\x1a\n" +
            struct.pack("<11I24x", number, 1, *size, depth, 0, 1, len(levels), scheme, start, 44) +
            index + data)


class Texture:

    def __init__(self, path):
        content = path.read_bytes()
        (self.format, _, self.width, self.height, self.depth, self.layers, self.faces,
         count) = struct.unpack_from("<8I", content, 12)
        places = [struct.unpack_from("<2Q", content, 80 + 24 * i) for i in range(count)]
        self.levels = [content[start:start + length] for start, length in places]

    def images(self, level=0):
        """By layer and face, of an uncompressed format."""
        kind = {37: "u1", 43: "u1", 91: "<u2", 97: "<f2"}[self.format]
        return numpy.frombuffer(self.levels[level], kind).reshape(
            -1, max(self.height >> level, 1), max(self.width >> level, 1), 4)


class ImageStudio(ArtStudio):

    def rules(self, text):
        self.configure(TARGETS + '[targets.astc]\ntexture = "astc"\n' + text)

    def tool(self, *words):
        subprocess.run([str(word) for word in words], cwd=self.top, check=True, capture_output=True)

    def textures(self, target="rgba"):
        """By source, of one export."""
        return {path.name.removesuffix(".ktx2"): Texture(path)
                for path in self.export(target).glob("*.ktx2")}

    def pixels(self):
        return {name: texture.images()[0] for name, texture in self.textures().items()}

    def webp(self, source):
        return opened((self.export("web") / f"{source}.webp").read_bytes())

    def said(self, target="rgba"):
        """By path, the codes of a build's diagnostics."""
        done = run(self.game, "--compile", "all", "--json", "--targetplatform", target)
        codes = {}
        for diagnostic in json.loads(done.stdout)["diagnostics"]:
            codes.setdefault(Path(diagnostic["path"]).name, []).append(diagnostic["code"])
        return codes

    def exr(self, values, *options):
        """The file of an array of floats."""
        height, width, channels = values.shape
        planes = []
        for channel in range(channels):
            planes.append(f"plane{channel}.pfm")
            (self.top / planes[-1]).write_bytes(b"Pf\n%d %d\n-1.0\n" % (width, height) +
                                                values[::-1, :, channel].astype("<f4").tobytes())
        joined = [word for plane in planes[1:] for word in (plane, "--chappend")]
        self.tool("oiiotool", planes[0], *joined, "--chnames", ",".join("RGBA"[:channels]),
                  *options, "-o", "made.exr")
        return (self.top / "made.exr").read_bytes()

    def read_floats(self, path):
        """The colours of any image, as OpenImageIO reads them."""
        self.tool("oiiotool", path, "--ch", "0,1,2", "-d", "float", "-o", "read.exr")
        self.tool("oiiotool", "read.exr", "--compression", "none", "-o", "read.exr")
        content = (self.top / "read.exr").read_bytes()
        window = content.index(b"dataWindow\0box2i\0") + 21
        width, height = (end + 1 for end in struct.unpack_from("<2i", content, window + 8))
        rows = numpy.frombuffer(content[-height * (8 + 12 * width):], "<f4").reshape(height, -1)
        return rows[:, 2:].reshape(height, 3, width)[:, ::-1].transpose(0, 2, 1)

    def assert_near(self, found, expected, within=0, what=""):
        self.assertEqual(numpy.shape(found), numpy.shape(expected), what)
        self.assertLessEqual(numpy.abs(numpy.asarray(found, float) - expected).max(), within, what)
