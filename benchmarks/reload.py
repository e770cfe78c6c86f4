"""From a save to the asset reloaded in a client, against ninja's no-op."""
import argparse
import contextlib
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from benchmarks.generator import Project, write_ninja
from benchmarks.harness import Bench, BenchError, Command, execute, positive, report
from benchmarks.scale import Rows, edit, ninja_cases

SAVES = 31


def add_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--reload-assets", type=positive, default=100_000, metavar="N",
                       help="the smaller size (default 100000); the larger is 14 times that")


@contextlib.contextmanager
def running(command: Command, folder: Path, errors: int | None = None) -> Iterator[IO[str]]:
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=errors,
                          text=True) as process:
        try:
            assert process.stdout is not None
            yield process.stdout
        finally:
            process.terminate()


def expect(lines: IO[str], start: str) -> str:
    if not (line := lines.readline()).startswith(start):
        raise BenchError(f"expected '{start}', and got '{line}'")
    return line.split()[-1]


def time_saves(bench: Bench, project: Path, name: str) -> list[float]:
    """Also times a command-line build beside the server, and without its help."""
    seconds = []
    serve: Command = [bench.databuild, "serve", "--listen", "127.0.0.1:0"]
    with running(serve, project) as server:
        client: Command = [bench.databuild.with_name("reload_client"), expect(server, "Listening"),
                           bench.folder / f"{name}-archive", "kits/0000/kit_0000000.kit.json",
                           "level"]
        with running(client, project) as game:
            expect(game, "ready")
            for _ in range(SAVES):
                time.sleep(0.3)
                start = time.perf_counter()
                edit(project)
                digest = expect(game, "reloaded")
                seconds.append(time.perf_counter() - start)
        execute(bench.build_command(), project)
        if digest not in execute([bench.databuild, "manifest", "list", "--json"], project):
            raise BenchError("the client reloaded other bytes than a build gives")
        helped = Rows(bench, project, f"{name}, with the server").no_op
        alone = Rows(bench, project, f"{name}, --no-server", "--no-server").no_op
        # Not in turns: a build that lists everything makes the next one do so too.
        bench.measure([helped])
        bench.measure([alone])
    report([helped, alone], [(helped, alone)])
    print()
    return seconds


def measure(bench: Bench, folder: Path, name: str) -> list[float]:
    # The client holds a level of a thousand kits, and all that they name.
    (folder / "assets/level.package.json").write_text('{"roots": ["kits/0000/**"]}')
    execute(bench.build_command(), folder)
    return time_saves(bench, folder, name)


def run(bench: Bench, args: argparse.Namespace) -> None:
    small = Project(bench.folder / "small", args.reload_assets)
    write_ninja(small.folder, small.write())
    no_op = ninja_cases(small.folder)[1]
    rows = {args.reload_assets: measure(bench, small.folder, "small")}
    execute(["ninja"], small.folder)
    bench.measure([no_op])
    large = Project(bench.folder / "large", 14 * args.reload_assets)
    large.write()
    rows[14 * args.reload_assets] = measure(bench, large.folder, "large")
    report([no_op])
    print("\n| Assets | Median ms | Slowest ms | Of ninja's no-op | Target |")
    print("|---|---|---|---|---|")
    for (assets, seconds), target in zip(rows.items(), (0.1, 0.2)):
        median = statistics.median(seconds)
        print(f"| {assets} | {1000 * median:.1f} | {1000 * max(seconds):.1f} "
              f"| {median / statistics.median(no_op.seconds):.3f} | {target} |")
