"""Huge textures: how many cores one keeps busy, and the memory of many under a budget."""
import argparse
import os
import random
import statistics
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import Bench, BenchError, Case, Command, compiled, positive, remove, report

# Sampling more often takes a tenth of a core from the build.
SAMPLE_SECONDS = 0.02
# The many textures repeat after this many rows. That saves compressing, and changes the size of
# no file and of no large buffer.
TILE_ROWS = 128
# A target's family, and the texture's settings.
FORMATS = {
    "bc1": ("bc", ""),
    "bc7": ("bc", 'texture.format = "bc7"'),
    "astc": ("astc", ""),
    "rgba": ("rgba", ""),
}


def add_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--textures", type=positive, default=50, metavar="N",
                       help="how many textures share the budget (default 50)")
    group.add_argument("--texture-side", type=positive, default=8192, metavar="PIXELS",
                       help="their width and height (default 8192)")
    group.add_argument("--texture-budget", type=positive, default=3072, metavar="MIB",
                       help="the memory budget (default 3072)")
    group.add_argument("--texture-formats", nargs="*", choices=FORMATS, default=list(FORMATS),
                       help="the formats in which one texture is built alone (default all)")


@dataclass
class Usage:
    seconds: float
    cpu_seconds: float
    peak_mebibytes: float


def process_tree(root: int) -> list[int]:
    tree = [root]
    for process in tree:
        try:
            for thread in Path(f"/proc/{process}/task").iterdir():
                tree += map(int, (thread / "children").read_text().split())
        except OSError:
            pass  # It has just ended.
    return tree


def resident_bytes(process: int) -> int:
    try:
        pages = Path(f"/proc/{process}/statm").read_text().split()[1]
    except OSError:
        return 0
    return int(pages) * os.sysconf("SC_PAGE_SIZE")


def watch_build(command: Command, project: Path, expected: int) -> Usage:
    """A cold build, whose memory is the sum over its processes at the worst moment sampled."""
    remove(project / ".databuild")
    os.sync()
    before = os.times()
    peak = 0
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        build = subprocess.Popen(command, cwd=project, stdout=output, stderr=errors)
        while build.poll() is None:
            peak = max(peak, sum(map(resident_bytes, process_tree(build.pid))))
            time.sleep(SAMPLE_SECONDS)
        after = os.times()
        output.seek(0)
        errors.seek(0)
        if build.returncode != 0 or compiled(output.read()) != expected:
            raise BenchError(f"the build did not compile {expected}:\n{errors.read()[-2000:]}")
    remove(project / ".databuild")
    cpu = (after.children_user + after.children_system
           - before.children_user - before.children_system)
    return Usage(after.elapsed - before.elapsed, cpu, peak / 2**20)


def chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


class Picture:
    """An RGB PNG of seeded grain, in which next to no block repeats within `period` rows.

    Rows are stored as small differences from the mean of the pixels above and to the left, so the
    decoder's filter does the smoothing.
    """

    def __init__(self, side: int, period: int | None = None) -> None:
        self.side = side
        self.random = random.Random(side)
        self.packer = zlib.compressobj(1)
        # An unfiltered first row does not depend on the tile above.
        tile = [b"\0" + self._row()[1:], *(self._row() for _ in range((period or side) - 1))]
        rows = (self.packer.compress(tile[y % len(tile)]) for y in range(side - 1))
        self.all_but_last_row = chunk(b"IDAT", b"".join(rows))

    def _row(self) -> bytes:
        steps = bytes(step % 256 for step in (-3, 0, 0, 4)) * 64
        return b"\3" + self.random.randbytes(self.side * 3).translate(steps)

    def save_another(self, path: Path) -> None:
        """Each has its own last row, so no two share a result."""
        packer = self.packer.copy()
        path.write_bytes(b"\x89PNG\r\n\x1a\n"
                         + chunk(b"IHDR", struct.pack(">IIBB3x", self.side, self.side, 8, 2))
                         + self.all_but_last_row
                         + chunk(b"IDAT", packer.compress(self._row()) + packer.flush())
                         + chunk(b"IEND", b""))


def configure(project: Path, format_name: str, budget: int) -> None:
    family, settings = FORMATS[format_name]
    (project / "databuild.toml").write_text(
        f'[project]\nassets = "assets"\n[build]\nmemory_mib = {budget}\n'
        f'[targets.bench]\ntexture = "{family}"\n'
        f'[[rule]]\nmatch = "**"\ntexture.quality = "fast"\n{settings}\n')


def print_row(name: str, usages: list[Usage]) -> None:
    seconds = statistics.median(usage.seconds for usage in usages)
    cores = statistics.median(usage.cpu_seconds / usage.seconds for usage in usages)
    peak = max(usage.peak_mebibytes for usage in usages)
    print(f"| {name} | {seconds:.1f} | {cores:.2f} | {peak:.0f} |", flush=True)


def compare_with_vips(bench: Bench, project: Path, budget: int) -> None:
    """Both decode, make every mip and write raw pixels. libvips averages the stored values, which
    is less work than averaging light, and neither hashes nor syncs its file."""
    configure(project, "rgba", budget)
    ours = Case("databuild, as rgba", bench.build_command(), project,
                prepare=lambda: remove(project / ".databuild"),
                did_its_work=lambda output: compiled(output) == 1)
    peer = Case("vips, as an RGBA TIFF pyramid",
                ["vips", "bandjoin_const", "assets/0.png", "../out.tif[tile,pyramid]", "255"],
                project, did_its_work=lambda _: (bench.folder / "out.tif").exists(),
                prepare=lambda: (bench.folder / "out.tif").unlink(missing_ok=True))
    bench.measure([ours, peer])
    print("\nHere memory is that of the largest process.\n")
    report([ours, peer], [(ours, peer)])


def run(bench: Bench, args: argparse.Namespace) -> None:
    project = bench.folder / "project"
    (project / "assets").mkdir(parents=True)
    picture = Picture(args.texture_side)
    picture.save_another(project / "assets/0.png")
    command = bench.build_command("--targetplatform", "bench")
    print(f"{picture.side}x{picture.side} PNGs with mips, quality fast, "
          f"and a budget of {args.texture_budget} MiB")
    compare_with_vips(bench, project, args.texture_budget)
    print("\n| Textures | Seconds | Cores busy | Peak MiB, all processes |\n|---|---|---|---|")
    for name in args.texture_formats:
        configure(project, name, args.texture_budget)
        print_row(f"1 as {name}", [watch_build(command, project, 1) for _ in range(bench.runs)])

    picture = Picture(args.texture_side, TILE_ROWS)
    for number in range(args.textures):
        picture.save_another(project / f"assets/{number}.png")
    configure(project, "bc7", args.texture_budget)
    print(f"building {args.textures} textures, once", file=sys.stderr)
    many = watch_build(command, project, args.textures)
    print_row(f"{args.textures} tiled, as bc7", [many])
    print(f"\nTheir peak is {many.peak_mebibytes / args.texture_budget:.2f} of the budget.")
