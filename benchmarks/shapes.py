"""Shapes that could go quadratic or overflow a stack, each against a tenth of its size."""
import argparse
import itertools
import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.generator import write_settings
from benchmarks.harness import Bench, Case, compiled, remove, report

Edit = Callable[[int], object]


def write_item(assets: Path, number: int, fields: dict[str, object]) -> None:
    (assets / f"{number}.item.json").write_text(json.dumps({"name": str(number), **fields}))


def one_folder(assets: Path, files: int) -> Edit:
    for number in range(files):
        write_item(assets, number, {})
    return lambda edit: write_item(assets, 0, {"remark": str(edit)})


def base_chain(assets: Path, depth: int) -> Edit:
    for number in range(1, depth):
        write_item(assets, number, {"$base": f"{number - 1}.item.json"})
    return lambda edit: write_item(assets, 0, {"remark": str(edit)})


def shared_include(assets: Path, users: int) -> Edit:
    # They differ in comments alone, so that the time is ours and not the shader compiler's.
    for number in range(users):
        (assets / f"{number}.frag").write_text(
            f'#version 450\n#include "tint.glsl"\n// {number}\n'
            "layout(location = 0) out vec4 colour;\nvoid main() { colour = vec4(kTint); }\n")
    return lambda edit: (assets / "tint.glsl").write_text(f"const float kTint = {edit}.5;\n")


def dense_graph(assets: Path, edges: int) -> Edit:
    items = [f"{number}.item.json" for number in range(math.isqrt(edges // 2))]
    for number in range(len(items)):
        write_item(assets, number, {"goes_with": items})
        (assets / f"{number}.kit.json").write_text(json.dumps({"name": str(number), "gear": items}))
    return lambda edit: write_item(assets, 0, {"goes_with": items, "remark": str(edit)})


def raw_file(assets: Path, size: int) -> Edit:
    with (assets / "movie.dat").open("wb") as file:
        for _ in range(size // 10**6):
            file.write(bytes(range(250)) * 4000)

    def edit(number: int) -> None:
        with (assets / "movie.dat").open("r+b") as file:
            file.write(str(number).encode())
    return edit


@dataclass
class Shape:
    name: str
    size: int
    write: Callable[[Path, int], Edit]


SHAPES = [Shape("files in one folder", 100_000, one_folder),
          Shape("bases in a chain", 10_000, base_chain),
          Shape("users of one include", 50_000, shared_include),
          Shape("edges of a dense graph", 2_000_000, dense_graph),
          Shape("bytes of a raw file", 2_000_000_000, raw_file)]


def add_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--shape", default="", metavar="WORD", help="only those whose name has WORD")


def measure(bench: Bench, shape: Shape, size: int) -> list[Case]:
    project = bench.folder / "project"
    write_settings(project)
    edit = shape.write(project / "assets", size)
    edits = itertools.count()
    edit(next(edits))
    cases = [Case(f"{size} {shape.name}, {name}", bench.build_command(), project,
                  lambda out: compiled(out) > 0, prepare)
             for name, prepare in (("cold", lambda: remove(project / ".databuild")),
                                   ("one edit", lambda: edit(next(edits))))]
    bench.measure(cases)
    remove(project)
    return cases


def run(bench: Bench, args: argparse.Namespace) -> None:
    pairs = [pair for shape in SHAPES if args.shape in shape.name
             for pair in zip(measure(bench, shape, shape.size),
                             measure(bench, shape, shape.size // 10))]
    report([full for full, _ in pairs], pairs)
