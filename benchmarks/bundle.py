"""The gate and --bundle after one edit, beside tar with zstd, and shapes that may be quadratic."""
import argparse
import itertools
import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.generator import Project, path_of, write_settings
from benchmarks.harness import (Bench, Case, Target, compiled, execute, positive, remove, report,
                                report_targets)
from benchmarks.shapes import write_item

SHIPPING = ("--environment=shipping", "--date=2027-01-01")
HIDDEN: dict[str, object] = {"ships": "2027-03-01", "secrets": ["Umbra Glacier"]}
PARTS = ("bytes", "assets", "shapes")
MEBIBYTE = 1 << 20


def add_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--bundle-parts", nargs="+", choices=PARTS, default=PARTS,
                       help="which to measure (default all)")
    group.add_argument("--bundle-mib", type=positive, default=1024, metavar="N",
                       help="the size of the project of large files (default 1024)")
    group.add_argument("--bundle-files", type=positive, default=256, metavar="N",
                       help="how many files that is in (default 256)")
    group.add_argument("--bundle-assets", type=positive, nargs=2, default=[100_000, 1_400_000],
                       metavar="N", help="two projects of small files (default 100000 1400000)")
    group.add_argument("--bundle-shape-percent", type=positive, default=100, metavar="N",
                       help="scales each shape (default 100)")


def write_package(project: Path, name: str, roots: list[str], terms: dict[str, object]) -> None:
    (project / f"assets/{name}.package.json").write_text(json.dumps({"roots": roots, **terms}))


def write_guard(bench: Bench, project: Path) -> None:
    """A word and a key, so that the gate has to search all that ships."""
    (project / "assets/boss.txt").write_text("Umbra Glacier")
    write_package(project, "winter", ["/boss.txt"], HIDDEN)
    execute([bench.databuild, "package", "keygen", "all"], project)


def bundling(bench: Bench, name: str, project: Path, prepare: Callable[[], object]) -> Case:
    def wrote_one(output: str) -> bool:
        return [folder["written"] for folder in json.loads(output)["bundles"].values()] == [1]

    return Case(name, bench.build_command("--bundle", *SHIPPING), project, wrote_one, prepare)


def archiving(name: str, project: Path) -> Case:
    """At the bundles' level of compression, on every core. It cannot reuse its last run."""
    return Case(name, ["tar", "-I", "zstd -6 -T0", "-cf", "assets.tar.zst", "assets"], project,
                lambda _: (project / "assets.tar.zst").stat().st_size > 0)


def write_large_files(folder: Path, files: int, size: int) -> None:
    """No two pieces are alike, and each compresses to about half."""
    folder.mkdir()
    sixteen_values = bytes(range(128, 144)) * 16
    for number in range(files):
        chance = random.Random(number)
        with (folder / f"{number}.dat").open("wb") as file:
            for start in range(0, size, MEBIBYTE):
                file.write(chance.randbytes(min(MEBIBYTE, size - start)).translate(sixteen_values))


def measure_bytes(bench: Bench, mebibytes: int, files: int) -> None:
    project = bench.folder / "large"
    write_settings(project)
    write_guard(bench, project)
    size = mebibytes * MEBIBYTE // files
    write_large_files(project / "assets/films", files, size)
    edits = itertools.count()

    def edit() -> None:
        with (project / f"assets/films/{files // 2}.dat").open("r+b") as file:
            file.seek(size // 2)
            file.write(next(edits).to_bytes(3, "little"))

    def add() -> None:
        (project / f"assets/films/new{next(edits)}.txt").write_text("new")

    peer = archiving(f"{mebibytes} MiB, tar and zstd", project)
    bench.measure([peer])
    cases, targets = [], []
    kinds: dict[str, dict[str, object]] = {"plain": {}, "encrypted": {"key": "all"}}
    for kind, terms in kinds.items():
        write_package(project, "all", ["/films/**"], terms)
        first, edited, added = (
            bundling(bench, f"{mebibytes} MiB {kind}, {name}", project, prepare)
            for name, prepare in (("first run", lambda: remove(project / ".databuild")),
                                  ("3 bytes edited", edit), ("a file added", add)))
        bench.measure([first, edited, added])
        cases += [first, edited, added]
        targets.append(Target(f"{edited.name}, of the first run", edited, first, 0.1))
    report([peer, *cases], [(case, peer) for case in cases])
    report_targets(targets)
    remove(project)


def measure_assets(bench: Bench, assets: int) -> list[Case]:
    """The peer is first."""
    project = bench.folder / "small"
    Project(project, assets).write()
    write_guard(bench, project)
    edits = itertools.count()
    # No other item has this one as its base.
    item = project / "assets" / path_of("item", assets // 2)

    def edit() -> None:
        item.write_text(json.dumps({**json.loads(item.read_text()), "name": f"E{next(edits)}"}))

    def add() -> None:
        write_item(project / "assets/items", next(edits), {})

    peer = archiving(f"{assets} assets, tar and zstd", project)
    bench.measure([peer])
    cases = [peer]
    kinds: dict[str, dict[str, object]] = {"plain": {}, "encrypted": {"key": "all"}}
    for kind, terms in kinds.items():
        write_package(project, "all", ["/items/**", "/kits/**", "/textures/**"], terms)
        execute(bench.build_command("--bundle", *SHIPPING), project)
        for name, prepare in (("one edit", edit), ("a file added", add)):
            cases.append(bundling(bench, f"{assets} assets {kind}, {name}", project, prepare))
            bench.measure(cases[-1:])
    cases.append(Case(f"{assets} assets, one edit and no --bundle",
                      bench.build_command(SHIPPING[0]), project,
                      lambda output: compiled(output) > 0, edit))
    bench.measure(cases[-1:])
    remove(project)
    return cases


def compare_assets(bench: Bench, sizes: list[int]) -> None:
    small, large = (measure_assets(bench, assets) for assets in sizes)
    report([*small, *large], [*((case, cases[0]) for cases in (small, large) for case in cases[1:]),
                              *zip(large, small)])
    # 12 times the time for 14 times the assets.
    most = round(12 / 14 * sizes[1] / sizes[0], 1)
    report_targets([Target(f"{case.name}, of {sizes[0]}'s", case, smaller, most)
                    for case, smaller in zip(large[1:-1], small[1:-1])])


def listed_roots(assets: Path, files: int) -> list[str]:
    for number in range(files):
        write_item(assets, number, {})
    return [f"/{number}.item.json" for number in range(0, files, 10)]


def guarded_chain(assets: Path, depth: int) -> list[str]:
    for number in range(depth):
        write_item(assets, number, {"$base": f"{number - 1}.item.json"} if number else {})
    return ["/0.item.json"]


def wildcard_roots(assets: Path, roots: int) -> list[str]:
    for root in range(roots):
        (assets / f"heroes/h{root}").mkdir(parents=True)
        for number in range(20):
            write_item(assets / f"heroes/h{root}", root * 20 + number, {})
    return [f"/**/h{root}/*" for root in range(roots)]


@dataclass
class Shape:
    name: str
    size: int
    write: Callable[[Path, int], list[str]]  # Returns the roots of a guarded package.
    gates: bool


SHAPES = [Shape("files, a tenth of them listed roots: the gate", 10_000, listed_roots, True),
          Shape("guarded bases in a chain: the gate", 10_000, guarded_chain, True),
          Shape("roots like /**/hN/*: the gate", 500, wildcard_roots, True),
          Shape("roots like /**/hN/*: nothing to do", 500, wildcard_roots, False)]


def measure_shape(bench: Bench, shape: Shape, size: int) -> Case:
    project = bench.folder / "shape"
    write_settings(project)
    write_package(project, "winter", shape.write(project / "assets", size), HIDDEN)
    (project / "assets/menu.txt").write_text("Play")
    write_package(project, "base", ["/menu.txt"], {})
    build = bench.build_command(SHIPPING[0])
    execute(build, project)
    case = Case(f"{size} {shape.name}", build, project, lambda out: compiled(out) == 0)
    if shape.gates:
        case = Case(case.name, [bench.databuild, "package", "audit", "--json", *SHIPPING], project,
                    lambda out: int(json.loads(out)["scanned"]) > 0,
                    lambda: remove(project / ".databuild/shipped"))
    bench.measure([case])
    remove(project)
    return case


def measure_shapes(bench: Bench, percent: int) -> None:
    pairs = [(measure_shape(bench, shape, size), measure_shape(bench, shape, max(size // 10, 1)))
             for shape in SHAPES for size in [shape.size * percent // 100]]
    report([case for pair in pairs for case in pair], pairs)


def run(bench: Bench, args: argparse.Namespace) -> None:
    for part in args.bundle_parts:
        if part == "bytes":
            measure_bytes(bench, args.bundle_mib, args.bundle_files)
        elif part == "assets":
            compare_assets(bench, args.bundle_assets)
        else:
            measure_shapes(bench, args.bundle_shape_percent)
        print()
