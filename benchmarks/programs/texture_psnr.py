"""Prints the PSNR of compiled textures' first levels, as Pillow decodes them, in JSON.

Usage: /usr/bin/python3 texture_psnr.py DATABUILD PROJECT IMAGE...
An image that was scaled, or stored in another format than BC1 or BC3, is left out.
"""
import json
import math
import struct
import subprocess
import sys
from pathlib import Path

from PIL import Image, ImageChops, ImageStat  # type: ignore

# By Vulkan's number: Pillow's, and the channels that count.
FORMATS = {131: (1, 3), 132: (1, 3), 137: (3, 4), 138: (3, 4)}


def psnr(ktx2: bytes, path: Path) -> float | None:
    source = Image.open(path).convert("RGBA")
    number, _, *size = struct.unpack_from("<4I", ktx2, 12)
    if number not in FORMATS or tuple(size) != source.size:
        return None
    codec, channels = FORMATS[number]
    offset, length = struct.unpack_from("<2Q", ktx2, 80)
    decoded = Image.frombytes("RGBA", source.size, ktx2[offset:offset + length], "bcn", codec)
    squares = sum(ImageStat.Stat(ImageChops.difference(decoded, source)).sum2[:channels])
    return 10 * math.log10(255 ** 2 * channels * size[0] * size[1] / max(squares, 1))


def main(databuild: str, project: str, *names: str) -> None:
    found = {name: psnr(subprocess.check_output([databuild, "cat", name], cwd=project),
                        Path(project, "assets", name)) for name in names}
    json.dump({name: value for name, value in found.items() if value is not None}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
