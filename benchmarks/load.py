"""Loading small records and reading every field, against FlatBuffers, Protobuf and JSON."""
import argparse
import json
import statistics

from benchmarks.harness import Bench, BenchError, build_benchmark, execute

OURS = "Structured Binary"


def add_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--seconds", type=float, default=0.5, metavar="S",
                       help="the least time for each run of each format (default 0.5)")


def run(bench: Bench, args: argparse.Namespace) -> None:
    report(execute([build_benchmark("load_benchmark"), "--benchmark_format=json",
                    f"--benchmark_repetitions={bench.runs}", f"--benchmark_min_time={args.seconds}",
                    "--benchmark_enable_random_interleaving=true"], bench.folder))


def report(output: str) -> None:
    nanoseconds: dict[str, list[float]] = {}
    sizes: dict[str, float] = {}
    for row in sorted(json.loads(output)["benchmarks"], key=lambda row: int(row["family_index"])):
        if row.get("error_occurred"):
            raise BenchError(f"{row['name']}: {row['error_message']}")
        if row["run_type"] == "iteration":
            nanoseconds.setdefault(row["name"], []).append(1e9 / row["items_per_second"])
            sizes[row["name"]] = row["bytes"]

    ours = statistics.median(nanoseconds[OURS])
    print("| Format | ns a record | Range | Times ours | Bytes a record |\n|---|---|---|---|---|")
    for name, times in nanoseconds.items():
        median = statistics.median(times)
        print(f"| {name} | {median:.1f} | {min(times):.1f} to {max(times):.1f} "
              f"| {median / ours:.2f} | {sizes[name]:.0f} |", flush=True)
