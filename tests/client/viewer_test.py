"""Looks at the example viewer's pixels, on a screen of its own, as its sources are saved.

Usage: viewer_test.py FOLDER_OF_PROGRAMS
"""
import contextlib
import os
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

PROGRAMS = Path(sys.argv[1])
WIDTH, HEIGHT = 640, 480
CORNERS = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
SQUARE = f"mtllib sign.mtl\n{CORNERS}usemtl face\nf 1/1 2/2 3/3 4/4\n"
LOWER_RIGHT_HALF = SQUARE.replace(" 4/4", "")
UPPER_LEFT, LOWER_RIGHT = (270, 170), (370, 310)


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def paint(path, top, bottom):
    image = Image.new("RGB", (16, 16), top)
    image.paste(bottom, (0, 8, 16, 16))
    image.save(path)


def colour_at(screen, x, y):
    """The channel that stands out at a pixel of an XWD file, which ends with the pixels."""
    pixels = screen[-WIDTH * HEIGHT * 4:]
    blue, green, red = struct.unpack_from("3B", pixels, (y * WIDTH + x) * 4)
    lit = [name for name, value in (("red", red), ("green", green), ("blue", blue)) if value > 100]
    return "+".join(lit) or "dark"


def expect(folder, *wanted):
    end = time.monotonic() + 120
    while True:
        screen = (folder / "Xvfb_screen0").read_bytes()
        seen = tuple(colour_at(screen, *place) for place in (UPPER_LEFT, LOWER_RIGHT))
        if seen == wanted:
            return
        assert time.monotonic() < end, f"the screen shows {seen}, and not {wanted}"
        time.sleep(0.02)


def check(folder, texture):
    assets = folder / "assets"
    assets.mkdir()
    (folder / "databuild.toml").write_text(
        f'[project]\nname = "signs"\n[targets.desktop]\ntexture = "{texture}"\n')
    (assets / "sign.mtl").write_text("newmtl face\nmap_Kd face.png\n")
    (assets / "sign.obj").write_text(SQUARE)
    paint(assets / "face.png", "red", "blue")
    with (running("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-fbdir", folder,
                  "-screen", "0", f"{WIDTH}x{HEIGHT}x24") as screen,
          running(PROGRAMS / "databuild", "serve", "--listen", "127.0.0.1:0",
                  cwd=folder) as server):
        url = server.stdout.readline().split()[-1]
        variables = os.environ | {"DISPLAY": ":" + screen.stdout.readline().strip(),
                                  "SDL_VIDEODRIVER": "x11"}
        with running(PROGRAMS / "viewer", url, "sign.obj", env=variables) as viewer:
            expect(folder, "red", "blue")
            paint(assets / "face.png", "lime", "red")
            expect(folder, "green", "red")
            (assets / "sign.obj").write_text(LOWER_RIGHT_HALF)
            expect(folder, "dark", "red")
        assert viewer.returncode == 0
        missing = subprocess.run([PROGRAMS / "viewer", url, "sing.obj"], env=variables, text=True,
                                 stderr=subprocess.PIPE, timeout=120)
        assert missing.returncode == 1 and "did you mean 'sign.obj'?" in missing.stderr, missing


for kind in ("rgba", "bc"):
    with tempfile.TemporaryDirectory() as temporary:
        check(Path(temporary), kind)
