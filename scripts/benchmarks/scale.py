"""Cold, no-op and one-edit builds of a large synthetic project, against ninja's overhead."""
import argparse
import itertools
import json
import sys

from benchmarks.harness import ROOT, Bench, Case, compiled, execute, positive, remove, report

GENERATOR = ROOT.parent / "shared/tools/make-project"


def add_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--assets", type=positive, default=100_000, metavar="N",
                       help="the project's size (default 100000)")


def run(bench: Bench, args: argparse.Namespace) -> None:
    if not GENERATOR.exists():
        print("Skipped: ../shared/tools/make-project, which writes the project, is absent.")
        return
    size: int = args.assets
    project = bench.folder / "project"
    execute([sys.executable, GENERATOR, project, f"--assets={size}", "--ninja"], ROOT)
    execute(["ninja"], project)

    # Nothing depends on a kit, so both tools have exactly one thing to do.
    kit = min(project.glob("assets/kits/*/*.kit.json"))
    fields = json.loads(kit.read_text())
    edits = itertools.count()

    def edit() -> None:
        kit.write_text(json.dumps({**fields, "name": f"Edit {next(edits)}"}))

    build = bench.build_command()
    cold = Case("databuild, cold", build, project, lambda out: compiled(out) >= size,
                prepare=lambda: remove(project / ".databuild"))
    no_op = Case("databuild, no-op", build, project, lambda out: compiled(out) == 0)
    ninja_no_op = Case("ninja, no-op", ["ninja"], project, lambda out: "no work to do" in out)
    bench.measure([cold, no_op, ninja_no_op])

    one_edit = Case("databuild, one edit", build, project, lambda out: compiled(out) == 1, edit)
    ninja_edit = Case("ninja, one edit", ["ninja"], project, lambda out: "[1/1]" in out, edit)
    bench.measure([one_edit, ninja_edit])

    print(f"make-project --assets {size}\n")
    report([cold, no_op, one_edit, ninja_no_op, ninja_edit],
           [(no_op, ninja_no_op), (one_edit, ninja_edit), (cold, ninja_no_op)])
