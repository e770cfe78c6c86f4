"""A game's read of one small asset among many bundles, against one bundle and against PhysicsFS."""
import argparse
import json
import random
import statistics
import zipfile
from pathlib import Path

from benchmarks.generator import write_settings
from benchmarks.harness import Bench, BenchError, build_benchmark, execute, positive

ASSETS_IN_A_BUNDLE = 50
PEER = "PhysicsFS"


def add_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--bundles", type=positive, default=400, metavar="N",
                       help=f"each of {ASSETS_IN_A_BUNDLE} assets (default 400)")


def write_assets(assets: Path, folders: int) -> None:
    chance = random.Random(1)
    for folder in range(folders):
        (assets / str(folder)).mkdir()
        for number in range(ASSETS_IN_A_BUNDLE):
            (assets / f"{folder}/{number}.txt").write_text(chance.randbytes(115).hex())


def install(bench: Bench, project: Path, name: str, globs: list[str]) -> Path:
    """A bundle and a zip file for each glob."""
    assets, folder = project / "assets", bench.folder / name
    (folder / "zips").mkdir(parents=True)
    for old in assets.glob("*.package.json"):
        old.unlink()
    for number, glob in enumerate(globs):
        (assets / f"p{number}.package.json").write_text(json.dumps({"roots": [glob]}))
        with zipfile.ZipFile(folder / f"zips/{number}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for path in assets.glob(glob):
                archive.write(path, path.relative_to(assets))
    execute(bench.build_command("--bundle", "--out", str(folder / "out")), project)
    next((folder / "out").rglob("p0.bundle")).parent.rename(folder / "bundles")
    return folder


def run(bench: Bench, args: argparse.Namespace) -> None:
    project = bench.folder / "project"
    write_settings(project)
    write_assets(project / "assets", args.bundles)
    folders = [install(bench, project, "one", ["*/*.txt"]),
               install(bench, project, "many", [f"{n}/*.txt" for n in range(args.bundles)])]
    output = execute([build_benchmark("read_benchmark"), "--benchmark_format=json",
                      f"--benchmark_repetitions={bench.runs}",
                      "--benchmark_enable_random_interleaving=true", *folders], bench.folder)
    times: dict[str, dict[str, list[float]]] = {}
    for row in json.loads(output)["benchmarks"]:
        if row.get("error_occurred"):
            raise BenchError(f"{row['name']}: {row['error_message']}")
        if row["run_type"] == "iteration":
            reader, place = row["name"].split("/")[0].split(":")
            times.setdefault(reader, {}).setdefault(place, []).append(row["cpu_time"] / 1000)
    print(f"| CPU µs a read | In one | Among {args.bundles} | Ratio | Of {PEER}'s, among many |")
    print("|---|---|---|---|---|")
    peer = statistics.median(times[PEER]["many"])
    for reader, places in sorted(times.items(), key=lambda item: (item[0] == PEER, item[0])):
        one, many = (statistics.median(places[place]) for place in ("one", "many"))
        print(f"| {reader} | {one:.1f} | {many:.1f} | {many / one:.2f} | {many / peer:.2f} |")
