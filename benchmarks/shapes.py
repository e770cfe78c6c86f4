"""Shapes that could go quadratic or overflow a stack, each against a tenth of its size."""
import argparse
import itertools
import json
import math
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.generator import write_settings
from benchmarks.harness import (Bench, Case, build_benchmark, compiled, execute, positive, remove,
                                report)

Edit = Callable[[int], object]
# Writes a project of a size, and says what to time in it.
Cases = Callable[[Bench, Path, int], list[Case]]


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


def plugin_chain(assets: Path, depth: int) -> Edit:
    shutil.copy(build_benchmark("weapon_plugin"), assets.parent / "plugin.so")
    with (assets.parent / "databuild.toml").open("a") as settings:
        settings.write('[[plugin]]\npath = "plugin.so"\n')
    (assets.parent / "schemas/weapon.ddl").write_text(
        "class Blade { float32 damage; float32 seconds_per_swing = 1; float32 damage_per_second; "
        "string remark; } asset Weapon = 0x102 { Blade; }")
    for number in range(1, depth):
        (assets / f"{number}.weapon.json").write_text(
            json.dumps({"$base": f"{number - 1}.weapon.json", "damage": number}))
    return lambda edit: (assets / "0.weapon.json").write_text(json.dumps({"remark": str(edit)}))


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


def builds(write: Callable[[Path, int], Edit]) -> Cases:
    """From cold, and after the edit that `write` returns."""
    def cases(bench: Bench, project: Path, size: int) -> list[Case]:
        edit = write(project / "assets", size)
        edits = itertools.count()
        edit(next(edits))
        return [Case(name, bench.build_command(), project, lambda out: compiled(out) > 0, prepare)
                for name, prepare in (("cold", lambda: remove(project / ".databuild")),
                                      ("one edit", lambda: edit(next(edits))))]
    return cases


def package_report(bench: Bench, project: Path, packages: int) -> list[Case]:
    for package in range(packages):
        folder = project / f"assets/{package}"
        folder.mkdir()
        (folder / f"p{package}.package.json").write_text('{"roots": ["*.item.json"]}')
        for number in range(10):
            write_item(folder, number, {"remark": str(package)})
    execute(bench.build_command("--bundle"), project)
    return [Case("package report", [bench.databuild, "package", "report", "--json"], project,
                 lambda out: str(json.loads(out)["bundles"]) == "current")]


def move_case(bench: Bench, project: Path, user: Path) -> list[Case]:
    """Moves the folder `old`, which `user` names, to `new`."""
    def prepare() -> None:
        if (project / "assets/new").exists():
            execute([bench.databuild, "mv", "new", "old"], project)
        execute([bench.databuild, "--sourcepull"], project)
    return [Case("mv", [bench.databuild, "mv", "old", "new"], project,
                 lambda _: "new/" in user.read_text() and "old/" not in user.read_text(), prepare)]


def moved_references(bench: Bench, project: Path, references: int) -> list[Case]:
    assets = project / "assets"
    (assets / "old").mkdir()
    for number in range(references):
        write_item(assets / "old", number, {})
    write_item(assets, 0, {"goes_with": [f"old/{n}.item.json" for n in range(references)]})
    return move_case(bench, project, assets / "0.item.json")


def moved_users(bench: Bench, project: Path, users: int) -> list[Case]:
    assets = project / "assets"
    (assets / "old").mkdir()
    write_item(assets / "old", 0, {})
    for number in range(users):
        write_item(assets, number, {"goes_with": ["old/0.item.json"]})
    return move_case(bench, project, assets / "0.item.json")


@dataclass
class Shape:
    name: str
    size: int
    cases: Cases


SHAPES = [Shape("files in one folder", 100_000, builds(one_folder)),
          Shape("bases in a chain", 10_000, builds(base_chain)),
          Shape("bases with a plug-in", 10_000, builds(plugin_chain)),
          Shape("users of one include", 50_000, builds(shared_include)),
          Shape("edges of a dense graph", 2_000_000, builds(dense_graph)),
          Shape("bytes of a raw file", 2_000_000_000, builds(raw_file)),
          Shape("packages in a report", 1_000, package_report),
          Shape("moved files that one names", 40_000, moved_references),
          Shape("users of a moved file", 2_000, moved_users)]


def add_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--shape", default="", metavar="WORD,...",
                       help="only those whose name has one of the words")
    group.add_argument("--shrink", type=positive, default=1, metavar="N",
                       help="divide each size by N")


def measure(bench: Bench, shape: Shape, size: int) -> list[Case]:
    project = bench.folder / "project"
    write_settings(project)
    cases = shape.cases(bench, project, size)
    for case in cases:
        case.name = f"{size} {shape.name}, {case.name}"
    bench.measure(cases)
    remove(project)
    return cases


def run(bench: Bench, args: argparse.Namespace) -> None:
    pairs = [pair for shape in SHAPES if any(word in shape.name for word in args.shape.split(","))
             for pair in zip(measure(bench, shape, shape.size // args.shrink),
                             measure(bench, shape, shape.size // args.shrink // 10))]
    report([full for full, _ in pairs], pairs)
