"""All 234 configurations against one per compiler ID, and the patch for one edited value."""
import argparse
import filecmp
import json
import sys
from pathlib import Path

from benchmarks.harness import (ROOT, Bench, BenchError, Case, compiled, execute, positive, remove,
                                report)
from benchmarks.scale import EVERYTHING, GENERATOR

# Textures have an ID for each target, and data one with editor fields and one without. So two
# configurations have every ID, and `de` has every specialization.
FEWEST = """
[configurations.first]
locale = "de"
[configurations.second]
targetplatform = "mobile"
environment = "shipping"
locale = "de"
"""


def add_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--ship-assets", type=positive, default=100_000, metavar="N",
                       help="the project's size (default 100000)")


def compare_configurations(bench: Bench, project: Path) -> None:
    runs: set[int] = set()

    def cold(name: str, manifests: int, *flags: str) -> Case:
        def check(output: str) -> bool:
            runs.add(compiled(output))
            return len(runs) == 1 and len(json.loads(output)["manifests"]) == manifests

        return Case(name, bench.build_command(*flags), project, check,
                    prepare=lambda: remove(project / ".databuild"))

    fewest = cold("one configuration per compiler ID", 2, "--configuration=first,second")
    everything = cold("234 configurations", 234, *EVERYTHING)
    bench.measure([fewest, everything])
    print(f"Each runs the builders {runs.pop()} times.\n")
    report([fewest, everything], [(everything, fewest)])


def measure_patch(bench: Bench, project: Path, name: str, package: dict[str, object]) -> None:
    def bundle(out: str) -> Path:
        remove(project / out)
        execute(bench.build_command("--bundle", "--environment=shipping", f"--out={out}"), project)
        return next((project / out).iterdir())

    (project / "assets/all.package.json").write_text(json.dumps(package))
    old = bundle("old")
    item = project / "assets/items/0000/item_0000003.item.json"
    fields = json.loads(item.read_text())
    item.write_text(json.dumps({**fields, "name": fields["name"] + " the Longer"}))
    new = bundle("new")
    program = bench.build_command()[0]
    execute([program, "package", "patch", old, new, "--out=edit.patch"], project)
    execute([program, "package", "apply", "edit.patch", old], project)
    names = sorted({file.name for file in [*old.iterdir(), *new.iterdir()]})
    if filecmp.cmpfiles(old, new, names, shallow=False)[0] != names:
        raise BenchError("the patch did not give the new bundles")
    total = sum(file.stat().st_size for file in new.iterdir())
    print(f"| {name} | {total} | {(project / 'edit.patch').stat().st_size} |")


def run(bench: Bench, args: argparse.Namespace) -> None:
    if not GENERATOR.exists():
        print("Skipped: ../shared/tools/make-project, which writes the project, is absent.")
        return
    project = bench.folder / "project"
    execute([sys.executable, GENERATOR, project, f"--assets={args.ship_assets}", "--materials=200"],
            ROOT)
    with (project / "databuild.toml").open("a") as settings:
        settings.write(FEWEST)
    compare_configurations(bench, project)

    execute([bench.build_command()[0], "package", "keygen", "all"], project)
    print("\n| Bundles | Bytes | Patch bytes |\n|---|---|---|")
    measure_patch(bench, project, "plain", {"roots": ["**"]})
    measure_patch(bench, project, "encrypted", {"roots": ["**"], "key": "all"})
