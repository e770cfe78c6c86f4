"""1.4 million assets against a tenth of them, and in all 234 configurations."""
import argparse

from benchmarks.generator import Project
from benchmarks.harness import (Bench, Target, positive, remove, report, report_peaks,
                                report_targets)
from benchmarks.scale import EVERYTHING, Rows


def add_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--most-assets", type=positive, default=1_400_000, metavar="N",
                       help="the larger size (default 1400000, which needs 12 GB of disk)")


def measure(bench: Bench, assets: int, cold_runs: int) -> Rows:
    project = Project(bench.folder / str(assets), assets)
    project.write()
    rows = Rows(bench, project.folder, str(assets))
    rows.cold.most_runs = cold_runs
    for case in rows.all:
        bench.measure([case])
    return rows


def run(bench: Bench, args: argparse.Namespace) -> None:
    small = measure(bench, args.most_assets // 10, bench.runs)
    remove(small.cold.folder)
    large = measure(bench, args.most_assets, 1)
    every = Rows(bench, large.cold.folder, f"{args.most_assets}, 234 configurations", *EVERYTHING)
    every.cold.most_runs = 1
    bench.measure([every.cold])
    bench.measure([every.no_op, every.edit])
    report([*small.all, *large.all, every.cold, every.no_op, every.edit])
    report_targets([
        *(Target(f"{case.name}, of a tenth's", case, tenth, 11 if case is large.cold else 12)
          for case, tenth in zip(large.all, small.all)),
        Target("Memory with nothing to do, of a tenth's", large.no_op, small.no_op, 12, True),
        Target("234 configurations: one edit, of nothing to do", every.edit, every.no_op, 2)])
    report_peaks([large.cold, every.cold], 1024)
