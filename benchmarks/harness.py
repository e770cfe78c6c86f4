"""Runs commands in turn, and reports their medians and ratios."""
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
Command = Sequence[str | Path]


class BenchError(Exception):
    """A command failed, or did other work than it was meant to."""


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def execute(command: Command, folder: Path) -> str:
    """Returns the standard output of a command that must succeed."""
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if run.returncode != 0:
        raise BenchError(f"`{shlex.join(map(str, command))}` exited with {run.returncode}:\n"
                         f"{run.stdout[-2000:]}{run.stderr[-2000:]}")
    return run.stdout


def build_benchmark(name: str) -> Path:
    """One of the programs of benchmarks/programs/."""
    execute(["cmake", "-G", "Ninja", "-S", ".", "-B", "build", "-DCMAKE_BUILD_TYPE=Release",
             "-DDATABUILD_BENCHMARKS=ON"], ROOT)
    execute(["cmake", "--build", "build", "--target", name], ROOT)
    return ROOT / "build/bin" / name


def compiled(output: str) -> int:
    """The number of builder runs in the output of Bench.build_command."""
    return int(json.loads(output)["compiled"])


def remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)


@dataclass
class Case:
    """A command to time. Neither `prepare` nor `did_its_work`, which reads its output, is timed."""
    name: str
    command: Command
    folder: Path
    did_its_work: Callable[[str], bool]
    prepare: Callable[[], object] = lambda: None
    most_runs: int = sys.maxsize  # For one that takes minutes.
    seconds: list[float] = field(default_factory=list)
    cpu_seconds: list[float] = field(default_factory=list)
    mebibytes: list[float] = field(default_factory=list)


@dataclass
class Bench:
    databuild: Path
    folder: Path  # Empty at the start, and removed at the end.
    runs: int

    def build_command(self, *options: str) -> Command:
        return [self.databuild, "--sourcepull", "--compile", "all", "--json", *options]

    def measure(self, cases: Sequence[Case]) -> None:
        """Takes the cases in turn, so that a change in the machine's speed falls on all alike."""
        for run in range(self.runs):
            for case in cases:
                if run >= case.most_runs:
                    continue
                print(f"run {run + 1} of {self.runs}: {case.name}", file=sys.stderr)
                self._measure_once(case)

    def _measure_once(self, case: Case) -> None:
        case.prepare()
        # A command that syncs must not pay for what the one before it wrote.
        os.sync()
        # Through GNU time, because a direct child's peak would start at this interpreter's size.
        peak = self.folder / "peak-kib"
        start = time.perf_counter()
        output = execute(["time", "-f", "%U %S %M", "-o", peak, *case.command], case.folder)
        case.seconds.append(time.perf_counter() - start)
        user, system, kibibytes = map(float, peak.read_text().split())
        case.cpu_seconds.append(user + system)
        case.mebibytes.append(kibibytes / 1024)
        if not case.did_its_work(output):
            raise BenchError(f"'{case.name}' did other work than expected:\n{output[-2000:]}")


def report(cases: Sequence[Case], pairs: Sequence[tuple[Case, Case]] = ()) -> None:
    """Prints Markdown tables: each case, then the first of each pair divided by the second."""
    median = statistics.median
    print("| Command | Seconds | Range | Peak MiB |\n|---|---|---|---|")
    for case in cases:
        print(f"| {case.name} | {median(case.seconds):.3f} "
              f"| {min(case.seconds):.3f} to {max(case.seconds):.3f} "
              f"| {median(case.mebibytes):.0f} |")
    if pairs:
        print("\n| This | Divided by | Time | Memory |\n|---|---|---|---|")
    for case, peer in pairs:
        print(f"| {case.name} | {peer.name} | {median(case.seconds) / median(peer.seconds):.2f} "
              f"| {median(case.mebibytes) / median(peer.mebibytes):.2f} |", flush=True)


@dataclass
class Target:
    """The first case's time or memory, divided by the second's, should be `most` or less."""
    name: str
    case: Case
    peer: Case
    most: float
    of_memory: bool = False


def report_targets(targets: Sequence[Target]) -> None:
    print("\n| Row | Ratio | Target | |\n|---|---|---|---|")
    for target in targets:
        ours, theirs = (statistics.median(case.mebibytes if target.of_memory else case.seconds)
                        for case in (target.case, target.peer))
        print(f"| {target.name} | {ours / theirs:.3f} | {target.most} "
              f"| {'met' if ours / theirs <= target.most else 'missed'} |", flush=True)


def report_peaks(cases: Sequence[Case], most_mebibytes: int) -> None:
    """More rows for the table of report_targets."""
    for case in cases:
        peak = max(case.mebibytes)
        print(f"| {case.name}: peak MiB | {peak:.0f} | {most_mebibytes} "
              f"| {'met' if peak < most_mebibytes else 'missed'} |", flush=True)
