"""The peak memory of all of a build's processes together, on large and on hostile files."""
import argparse
import array
import json
import math
import os
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.harness import Bench, BenchError, Command, positive, remove

MIB = 1 << 20
PROJECT = '[project]\nassets = "assets"\nschemas = "schemas"\n'
SCHEMA = """
class Point { int32 x; int32 y; string label; }
class Table {
  array<float> numbers; array<int32> digits; array<Point> points; array<array<uint8>> grid;
  array<string> words; map<string, int32> counts; set<int32> ids;
}
asset Table = 0x100 { Table; }
"""
# The nth item of each field.
SHAPES: dict[str, Callable[[int], str]] = {
    "numbers": lambda n: f"{n * 7919 % 10000 / 10}",
    "digits": lambda n: f"{n % 10}",
    "points": lambda n: f'{{"x":{n % 100},"y":{n % 7}}}',
    "grid": lambda n: f"[{n % 10},1,2,3,4,5,6,7]",
    "words": lambda n: f'"w{n % 1000}"',
    "counts": lambda n: f'"k{n * 7919}":{n % 10}',
    "ids": lambda n: f"{n * 7919 % 10_000_019}",
}


@dataclass
class Usage:
    status: int = 0
    output: str = ""
    seconds: float = 0
    cpu_seconds: float = 0
    # Resident bytes: sampled for all processes together, and exact for the largest.
    peak: int = 0
    largest: int = 0
    read: int = 0
    children: set[int] = field(default_factory=set)
    most_children: int = 0

    def sample(self, root: int) -> None:
        resident, below = 0, []
        for process in family_of(root):
            with suppress(OSError):
                pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
                resident += pages * os.sysconf("SC_PAGE_SIZE")
                below += [process] if process != root else []
        self.peak = max(self.peak, resident)
        self.children.update(below)
        self.most_children = max(self.most_children, len(below))


def family_of(process: int) -> Iterator[int]:
    yield process
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{process}/task"):
            for child in Path(f"/proc/{process}/task/{thread}/children").read_text().split():
                yield from family_of(int(child))


def watch(command: Command, folder: Path, environment: dict[str, str] | None = None) -> Usage:
    usage = Usage()
    start = time.perf_counter()
    # Through GNU time, because a direct child's peak would start at this interpreter's size.
    with tempfile.TemporaryFile("w+") as output, tempfile.NamedTemporaryFile("r") as times, \
            subprocess.Popen(["time", "-q", "-f", "%M %U %S", "-o", times.name, *command],
                             cwd=folder, env=environment, stdout=output,
                             stderr=subprocess.DEVNULL) as timer:
        while not os.waitid(os.P_PID, timer.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
            for program in list(family_of(timer.pid))[1:2]:
                usage.sample(program)
            time.sleep(0.005)
        usage.seconds = time.perf_counter() - start
        usage.read = int(Path(f"/proc/{timer.pid}/io").read_text().split()[1])
        usage.status = timer.wait()
        kibibytes, user, system = times.read().split()
        output.seek(0)
        usage.output = output.read()
    usage.largest = int(kibibytes) << 10
    usage.peak = max(usage.peak, usage.largest)
    usage.cpu_seconds = float(user) + float(system)
    return usage


def table(shape: str, size: int) -> bytes:
    """An instance of about `size` bytes, all in one field."""
    items: list[str] = []
    while size > 0:
        items.append(SHAPES[shape](len(items)))
        size -= len(items[-1]) + 1
    start, end = ("{", "}") if shape == "counts" else ("[", "]")
    return f'{{"{shape}":{start}{",".join(items)}{end}}}'.encode()


def terrain(size: int, number: int) -> bytes:
    """A GLB of about `size` bytes: a grid with normals and texture coordinates."""
    side = math.isqrt(size // 56)
    vertices, indices = array.array("f"), array.array("I")
    for y in range(side):
        for x in range(side):
            vertices.extend((x, (x * y) % 7, y, 0, 1, 0, x / side, y / side))
    for row in range(0, side * (side - 1), side):
        for at in range(row, row + side - 1):
            indices.extend((at, at + side, at + 1, at + 1, at + side, at + side + 1))
    sizes = [len(vertices) * 4, len(indices) * 4]
    floats = {"bufferView": 0, "componentType": 5126, "count": side * side}
    text = json.dumps({
        "asset": {"version": "2.0", "generator": f"terrain {number}"},
        "buffers": [{"byteLength": sum(sizes)}],
        "bufferViews": [{"buffer": 0, "byteLength": sizes[0], "byteStride": 32},
                        {"buffer": 0, "byteOffset": sizes[0], "byteLength": sizes[1]}],
        "accessors": [floats | {"type": "VEC3", "min": [0, 0, 0], "max": [side, 6, side]},
                      floats | {"type": "VEC3", "byteOffset": 12},
                      floats | {"type": "VEC2", "byteOffset": 24},
                      {"bufferView": 1, "componentType": 5125, "count": len(indices),
                       "type": "SCALAR"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2},
                                    "indices": 3}]}],
        "nodes": [{"mesh": 0}], "scenes": [{"nodes": [0]}], "scene": 0}).encode()
    text += b" " * (-len(text) % 4)
    return (struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + sum(sizes), len(text), b"JSON")
            + text + struct.pack("<I4s", sum(sizes), b"BIN") + vertices.tobytes()
            + indices.tobytes())


def terrains(size: int, count: int) -> Iterator[tuple[str, bytes]]:
    first = terrain(size, 0)
    for number in range(count):
        yield f"{number}.glb", first.replace(b"terrain 0", b"terrain %d" % number, 1)


def tone(seconds: int) -> bytes:
    """A 48 kHz stereo WAV."""
    second = array.array("h", (int(9000 * math.sin(n * n / 2e5)) for n in range(96000))).tobytes()
    size = len(second) * seconds
    return struct.pack("<4sI4s4sIHHIIHH4sI", b"RIFF", 36 + size, b"WAVE", b"fmt ", 16, 1, 2, 48000,
                       192000, 4, 16, b"data", size) + second * seconds


def doubling_shader(times: int) -> bytes:
    macros = "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(times))
    return f"#version 450\n#define A0 ;\n{macros}void main() {{ A{times} }}\n".encode()


def make_project(folder: Path, files: Iterable[tuple[str, bytes]]) -> Path:
    remove(folder)
    (folder / "assets").mkdir(parents=True)
    (folder / "schemas").mkdir()
    (folder / "databuild.toml").write_text(PROJECT)
    (folder / "schemas/table.ddl").write_text(SCHEMA)
    for name, content in files:
        (folder / "assets" / name).write_bytes(content)
    return folder


def add_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--memory-rows", nargs="+", choices=list(ROWS), default=list(ROWS),
                       help="measure only these")
    group.add_argument("--glb-mib", type=positive, default=77, metavar="N",
                       help="the size of each of the eight models (default 77)")
    group.add_argument("--json-mb", type=positive, default=10, metavar="N",
                       help="the size of each JSON file (default 10)")
    group.add_argument("--wav-minutes", type=positive, default=60, metavar="N",
                       help="the length of the sound (default 60)")


@dataclass
class Rows:
    bench: Bench
    args: argparse.Namespace

    @property
    def project(self) -> Path:
        return self.bench.folder / "project"

    def median(self, command: Command, did_its_work: Callable[[Usage], bool]) -> Usage:
        runs = []
        for _ in range(self.bench.runs):
            remove(self.project / ".databuild")
            print(*command, file=sys.stderr)
            runs.append(watch(command, self.project))
            if not did_its_work(runs[-1]):
                raise BenchError(f"{command} did other work than expected:\n{runs[-1].output}")
        return Usage(seconds=statistics.median(run.seconds for run in runs),
                     cpu_seconds=statistics.median(run.cpu_seconds for run in runs),
                     peak=statistics.median_high(run.peak for run in runs))

    def build(self, compiled: int, *options: str, refusal: str = "") -> Usage:
        def did_its_work(run: Usage) -> bool:
            return (run.status == (1 if refusal else 0) and refusal in run.output
                    and json.loads(run.output)["compiled"] >= compiled)

        return self.median(self.bench.build_command(*options), did_its_work)

    def peer(self, *command: str) -> Usage:
        return self.median(command, lambda run: run.status == 0)

    def print(self, name: str, ours: Usage, note: str, peer_name: str = "",
              peer: Usage | None = None) -> None:
        theirs = f"{peer.cpu_seconds:.2f} | {peer.peak / MIB:.0f}" if peer else " | "
        print(f"| {name} | {ours.seconds:.2f} | {ours.cpu_seconds:.2f} | {ours.peak / MIB:.0f} "
              f"| {note} | {peer_name} | {theirs} |", flush=True)

    def models(self) -> None:
        make_project(self.project, terrains(self.args.glb_mib * MIB, 8))
        alone = make_project(self.bench.folder / "one", [])
        shutil.copy(self.project / "assets/0.glb", alone / "assets")
        one = watch(self.bench.build_command(), alone)
        ours = self.build(8, "-j8", "--memory", "256")
        self.print(f"Eight {self.args.glb_mib} MiB GLBs, `-j 8 --memory 256`", ours,
                   f"one alone takes {one.peak / MIB:.0f} MiB", "gltfpack, one of them",
                   self.peer("gltfpack", "-noq", "-i", "assets/0.glb", "-o", "out.glb"))

    def data(self) -> None:
        make_project(self.project, [("a.table.json", b"{}")])
        fixed = self.build(1)
        self.print("An empty instance", fixed, "the fixed cost")
        for shape in SHAPES:
            text = table(shape, self.args.json_mb * 1_000_000)
            make_project(self.project, [("a.table.json", text)])
            ours = self.build(1)
            self.print(f"{self.args.json_mb} MB of JSON: {shape}", ours,
                       f"{(ours.peak - fixed.peak) / len(text):.1f} times the file, above that",
                       "jq length", self.peer("jq", "length", "assets/a.table.json"))

    def sound(self) -> None:
        make_project(self.project, [("a.wav", tone(self.args.wav_minutes * 60))])
        self.print(f"{self.args.wav_minutes} minutes of WAV", self.build(1), "", "opusenc",
                   self.peer("opusenc", "--quiet", "assets/a.wav", "out.opus"))

    def refusals(self) -> None:
        make_project(self.project, [("a.table.json", b"{}"), ("a.obj", b"v 0 0 0\n" * MIB)])
        os.truncate(self.project / "assets/a.obj", 1025 * MIB)
        self.print("Refusing a 1 GiB OBJ", self.build(1, refusal="too-large"), "")
        make_project(self.project, [("a.table.json", b"{}"), ("a.frag", doubling_shader(40))])
        self.print("Refusing a macro that doubles 40 times", self.build(1, refusal="too-large"), "")


ROWS = {"models": Rows.models, "data": Rows.data, "sound": Rows.sound, "refusals": Rows.refusals}


def run(bench: Bench, args: argparse.Namespace) -> None:
    print("| Work | Seconds | CPU seconds | Peak MiB | | Peer | Its CPU seconds | Its peak MiB |\n"
          "|---|---|---|---|---|---|---|---|")
    for name in args.memory_rows:
        ROWS[name](Rows(bench, args))
