"""Cold, no-op, one-edit and all-touched builds of a large project, beside ninja and Bazel."""
import argparse
import itertools
import json
import os
import shutil
import sys
from pathlib import Path

from benchmarks.generator import Project, write_bazel, write_ninja
from benchmarks.harness import (ROOT, Bench, Case, Target, compiled, execute, positive, remove,
                                report, report_targets)

GENERATOR = ROOT.parent / "shared/tools/make-project"
EVERYTHING = [f"--{flag}=all"
              for flag in ("targetplatform", "environment", "platform", "region", "locale")]
EDITS = itertools.count()


def add_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--assets", type=positive, default=100_000, metavar="N",
                       help="the project's size (default 100000)")
    group.add_argument("--small-assets", type=positive, default=5000, metavar="N",
                       help="its size for Bazel, and for checking the generator (default 5000)")


def edit(project: Path) -> None:
    """Nothing depends on a kit, so every tool has one thing to do."""
    kit = project / "assets/kits/0000/kit_0000000.kit.json"
    kit.write_text(json.dumps({**json.loads(kit.read_text()), "name": f"Edit {next(EDITS)}"}))


def touch_all(project: Path) -> None:
    for folder, _, names in os.walk(project / "assets"):
        for name in names:
            os.utime(f"{folder}/{name}")


class Rows:
    """DataBuild's cases for one project."""

    def __init__(self, bench: Bench, project: Path, name: str = "DataBuild", *flags: str) -> None:
        build = bench.build_command(*flags)
        compilers = 2 if flags else 1
        self.cold = Case(f"{name}, cold", build, project,
                         lambda out: compiled(out) >= int(json.loads(out)["assets"]),
                         lambda: remove(project / ".databuild"))
        self.no_op = Case(f"{name}, nothing to do", build, project, lambda out: compiled(out) == 0)
        self.edit = Case(f"{name}, one edit", build, project,
                         lambda out: compiled(out) == compilers, lambda: edit(project))
        self.touched = Case(f"{name}, all touched", build, project, lambda out: compiled(out) == 0,
                            lambda: touch_all(project))
        self.all = [self.cold, self.no_op, self.edit, self.touched]


def ninja_cases(project: Path, name: str = "ninja") -> tuple[Case, Case, Case]:
    return (Case(f"{name}, cold", ["ninja"], project, lambda out: "[1/" in out, most_runs=1),
            Case(f"{name}, nothing to do", ["ninja"], project, lambda out: "no work to do" in out),
            Case(f"{name}, one edit", ["ninja"], project, lambda out: "[1/1]" in out,
                 lambda: edit(project)))


def beside_ninja(bench: Bench, assets: int) -> None:
    project = Project(bench.folder / "large", assets)
    write_ninja(project.folder, project.write())
    ours = Rows(bench, project.folder)
    cold, no_op, one_edit = ninja_cases(project.folder)
    for cases in [ours.cold, cold], [ours.no_op, no_op], [ours.edit, one_edit]:
        bench.measure(cases)
    # Takes in the edit that was made for ninja.
    execute(bench.build_command(), project.folder)
    bench.measure([ours.touched])
    print(f"{assets} assets\n")
    report([*ours.all, cold, no_op, one_edit])
    report_targets([Target("Nothing to do, of ninja's", ours.no_op, no_op, 0.25),
                    Target("One edit, of ninja's", ours.edit, one_edit, 0.25),
                    Target("Cold, of ninja's", ours.cold, cold, 0.1),
                    Target("All touched, of ninja's no-op", ours.touched, no_op, 1.0),
                    Target("Memory with nothing to do, of ninja's", ours.no_op, no_op, 0.5, True)])


def beside_bazel(bench: Bench, assets: int) -> None:
    project = Project(bench.folder / "bazel", assets)
    write_bazel(project.folder, project.write())
    ours = Rows(bench, project.folder)
    # Its server stays up, as its users have it. So its memory is not the client's, which is shown.
    bazel = ["bazel", f"--output_user_root={bench.folder / 'bazel-root'}"]
    build = ["sh", "-c", '"$@" build //:all --spawn_strategy=local 2>&1', "sh", *bazel]
    cold = Case("Bazel, cold", build, project.folder, lambda out: " local" in out, most_runs=1)
    no_op = Case("Bazel, nothing to do", build, project.folder, lambda out: " local" not in out)
    one_edit = Case("Bazel, one edit", build, project.folder, lambda out: " 1 local" in out,
                    lambda: edit(project.folder))
    pairs = [(ours.cold, cold), (ours.no_op, no_op), (ours.edit, one_edit)]
    try:
        for pair in pairs:
            bench.measure(pair)
    finally:
        execute([*bazel, "shutdown"], project.folder)
    print(f"\n{assets} assets, beside Bazel\n")
    report([case for pair in pairs for case in pair], pairs)


def check_generator(bench: Bench, assets: int) -> None:
    """Ours must be no easier for DataBuild, and no harder for ninja, than make-project."""
    ours, theirs = bench.folder / "ours", bench.folder / "theirs"
    write_ninja(ours, Project(ours, assets).write())
    execute([sys.executable, GENERATOR, theirs, f"--assets={assets}", "--ninja"], ROOT)
    print("\n| Generator | Files | Bytes | Build dependencies |\n|---|---|---|---|")
    cases = []
    for name, project in ("ours", ours), ("make-project", theirs):
        sizes = [file.stat().st_size for file in project.glob("assets/**/*.*")]
        edges = (project / "build.ninja").read_text().count(" ninja-out/") - len(sizes)
        print(f"| {name} | {len(sizes)} | {sum(sizes)} | {edges} |")
        cases.append([Rows(bench, project, f"DataBuild on {name}").cold,
                      *ninja_cases(project, f"ninja on {name}")[:2]])
    pairs = list(zip(cases[0], cases[1]))
    for pair in pairs:
        bench.measure(pair)
    print()
    report([case for pair in pairs for case in pair], pairs)


def run(bench: Bench, args: argparse.Namespace) -> None:
    beside_ninja(bench, args.assets)
    if shutil.which("bazel"):
        beside_bazel(bench, args.small_assets)
    else:
        print("\nSkipped Bazel, which is not installed.")
    if GENERATOR.exists():
        check_generator(bench, args.small_assets)
    else:
        print("\nSkipped checking the generator: ../shared/tools/make-project is absent.")
