"""A new workspace of a large repository, against ninja's cold build of a smaller project."""
import argparse
import json

from benchmarks.farm import serving, worker
from benchmarks.generator import Project, write_ninja
from benchmarks.harness import (Bench, Case, Target, compiled, positive, remove, report,
                                report_peaks, report_targets)
from benchmarks.scale import ninja_cases


def add_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--repository-assets", type=positive, default=1_400_000, metavar="N",
                       help="the repository's size (default 1400000, which needs 25 GB of disk); "
                            "ninja builds a fourteenth as many")


def run(bench: Bench, args: argparse.Namespace) -> None:
    assets: int = args.repository_assets
    project = Project(bench.folder / "imported", assets)
    project.write()
    peer = Project(bench.folder / "ninja", assets // 14)
    write_ninja(peer.folder, peer.write())
    published: list[str] = []

    def is_published(output: str) -> bool:
        published.extend(json.loads(output)["manifests"].values())
        return compiled(output) >= assets

    def is_pulled(output: str) -> bool:
        built = json.loads(output.splitlines()[-1])
        moved = built["compiled"] + built["fetched"] + built["sources_downloaded"]
        return moved == 0 and list(built["manifests"].values()) == published

    with (worker(bench, "farm") as remote,
          serving([bench.databuild, "repo", "serve"], bench.folder / "repository") as url):
        set_up = [Case("Import", [bench.databuild, "repo", "import", url], project.folder,
                       lambda out: "Imported" in out, most_runs=1),
                  Case("Build and publish", bench.build_command("--publish", remote),
                       project.folder, is_published, most_runs=1)]
        bench.measure(set_up)
        pull = bench.build_command("--compiledpull", remote)
        script = 'url=$1; shift; "$1" repo clone "$url" new && cd new && exec "$@"'
        new = Case(f"A new workspace of {assets}", ["sh", "-c", script, "sh", url, *pull],
                   bench.folder, is_pulled, lambda: remove(bench.folder / "new"))
        again = Case("The same, with nothing to do", pull, bench.folder / "new", is_pulled)
        cold = ninja_cases(peer.folder, f"ninja with {assets // 14}")[0]
        bench.measure([new, again, cold])
    report([*set_up, new, again, cold])
    report_targets([Target("A new workspace, of ninja's cold build", new, cold, 1.0)])
    report_peaks([set_up[1], new], 1024)
