"""Makes the texture tests' inputs, and decodes their outputs, without any of our code."""
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps


def level(path, index=0):
    """A KTX2 level's bytes and size."""
    data = Path(path).read_bytes()
    width, height = struct.unpack_from("<II", data, 20)
    offset, length = struct.unpack_from("<QQ", data, 80 + 24 * index)
    return data[offset:offset + length], (max(width >> index, 1), max(height >> index, 1))


def rgba(path, index=0, dtype="u1"):
    data, (width, height) = level(path, index)
    return np.frombuffer(data, dtype).reshape(height, width, 4)


def load(path):
    return np.asarray(Image.open(path).convert("RGBA"))


def load_upright(path):
    return np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGBA"))


def load_png(path):
    """Pillow 9 clips 16-bit grey, and misses the transparent colour at depths other than 8."""
    data = Path(path).read_bytes()
    depth, kind = data[24], data[25]
    image = Image.open(path)
    if kind not in (0, 2):
        return load(path)
    clear = image.info.pop("transparency", None)
    if (depth, kind) == (16, 0):
        image = Image.fromarray((np.asarray(image) >> 8).astype("u1"))
    pixels = np.array(image.convert("RGBA"))
    if clear is not None:
        key = np.array(clear) >> 8 if depth == 16 else np.array(clear) * 255 // (2 ** depth - 1)
        pixels[(pixels[..., :3] == key).all(axis=2), 3] = 0
    return pixels


def decode_bc(data, size, number):
    mode = {4: "L", 5: "RGB"}.get(number, "RGBA")
    pixels = np.atleast_3d(Image.frombytes(mode, size, data, "bcn", number))
    return pixels[..., :{1: 3, 3: 4, 4: 1, 5: 2, 7: 4}[number]]


def astcenc(*words):
    subprocess.run(["astcenc", *words, "-silent"], check=True)


def decode_astc(path, block, mode, out):
    data, size = level(path)
    header = bytes([0x13, 0xAB, 0xA1, 0x5C, *map(int, block.split("x")), 1])
    header += b"".join(side.to_bytes(3, "little") for side in (*size, 1))
    Path("level.astc").write_bytes(header + data)
    astcenc(mode, "level.astc", out)


def psnr(decoded, source):
    error = np.mean((decoded.astype(float) - source[..., :decoded.shape[2]]) ** 2)
    return 10 * np.log10(255 ** 2 / max(error, 1e-9))


def picture(width=13, height=7):
    y, x = np.mgrid[:height, :width]
    channels = [x * 19, y * 31, (x // 3 + y) % 2 * 200, 255 - x * y * 3]
    return Image.fromarray((np.dstack(channels) % 256).astype("u1"))


def save_bmp(name, size, bits, rows, compression=0, extra=b"", header_bytes=40):
    """`extra` is what follows the basic header: masks, a palette or a gap."""
    if header_bytes == 12:
        header = struct.pack("<IHHHH", 12, *size, 1, bits)
    else:
        colours = len(extra) // 4 if bits <= 8 else 0
        header = struct.pack("<IiiHHI12xI4x", header_bytes, *size, 1, bits, compression, colours)
    offset = 14 + len(header + extra)
    start = struct.pack("<2sI4xI", b"BM", offset + len(rows), offset)
    Path(name).write_bytes(start + header + extra + rows)


def exif(orientation, order=">"):
    """With a tag before the orientation, and a thumbnail that has another."""
    def directory(tags, following):
        entries = b"".join(struct.pack(order + "HHIH2x", tag, 3, 1, value) for tag, value in tags)
        return struct.pack(order + "H", len(tags)) + entries + struct.pack(order + "I", following)

    start = (b"MM" if order == ">" else b"II") + struct.pack(order + "HI", 42, 8)
    return start + directory([(0x106, 2), (0x112, orientation)], 38) + directory([(0x112, 3)], 0)


def save_with_exif(name, data, late=False):
    """A late PNG chunk follows the pixels. A late JPEG segment follows a comment and XMP."""
    picture().convert("RGB").save(name)
    plain = Path(name).read_bytes()
    if name.endswith(".png"):
        at = len(plain) - 12 if late else 33
        chunk = b"eXIf" + data
        added = struct.pack(">I", len(data)) + chunk + struct.pack(">I", zlib.crc32(chunk))
    else:
        at = 2
        before = [(0xFFFE, b"comment"), (0xFFE1, b"http://ns.adobe.com/xap/1.0/\0<x/>")]
        added = b"".join(struct.pack(">HH", marker, len(body) + 2) + body
                         for marker, body in before * late + [(0xFFE1, b"Exif\0\0" + data)])
    Path(name).write_bytes(plain[:at] + added + plain[at:])


def save_hdr(name, packed, exponents=range(124, 140)):
    """Returns the light that the file holds. Each column has its own exponent."""
    rgbe = np.array(picture(len(exponents), 5)) | 128
    rgbe[..., 3] = exponents
    width = rgbe.shape[1]
    data = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 5 +X %d\n" % width
    for row in rgbe:
        if packed:
            red, green, blue, exponent = (bytes([width]) + row[:, c].tobytes() for c in range(4))
            green = bytes([128 + width, green[1]])
            data += bytes([2, 2, 0, width]) + red + green + blue + exponent
        else:
            data += row.tobytes()
    Path(name).write_bytes(data)
    return rgbe[..., :3] * 2.0 ** (rgbe[..., 3:].astype(int) - 136)


def save_samples(folder):
    """Small files of each form that Pillow both writes and reads."""
    Path(folder).mkdir()
    for mode in ("1", "L", "LA", "P", "RGB", "RGBA"):
        picture().convert(mode).save(f"{folder}/{mode}.png")
    for mode in ("L", "RGB", "CMYK"):
        picture().convert(mode).save(f"{folder}/{mode}.jpg")
        picture().convert(mode).save(f"{folder}/{mode}-progressive.jpg", progressive=True)
    for mode in ("1", "L", "P", "RGB"):
        picture().convert("RGB").convert(mode).save(f"{folder}/{mode}.bmp")
    for mode in ("L", "P", "RGB", "RGBA"):
        image = picture() if mode == "RGBA" else picture().convert("RGB").convert(mode)
        for name, options in (("plain", {}), ("rle", {"rle": True}), ("top", {"orientation": 1})):
            path = Path(f"{folder}/{mode}-{name}.tga")
            image.save(path, **options)
            path.write_bytes(path.read_bytes()[:-26])  # The footer is optional.
