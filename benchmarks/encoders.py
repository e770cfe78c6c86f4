"""BC1 to BC5 on a mosaic of Neverball's textures, against stb_dxt and libsquish; and `rdo`."""
import argparse
from pathlib import Path

from benchmarks.astc import fetch_game
from benchmarks.game import images_in, make_project, psnr_by_image
from benchmarks.harness import Bench, Case, build_benchmark, compiled, execute, remove

# The fast encoders take milliseconds, so the least of several times is kept.
TIMINGS_PER_RUN = 5


def add_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--rdo", type=float, default=1.0, metavar="DB",
                       help="the loss that tuned textures may take (default 1)")


def report_tuning(bench: Bench, name: str, folder: Path, images: list[str], rdo: float) -> None:
    sizes, psnrs, seconds = [], [], []
    for decibels in (0.0, rdo):
        project = make_project(bench.folder / "project", folder, images,
                               f'[[rule]]\nmatch = "**"\ntexture.rdo = {decibels}\n')
        case = Case(f"{name}, rdo {decibels}", bench.build_command("--bundle", "--out=out"),
                    project, did_its_work=lambda output: compiled(output) > 0, most_runs=1)
        bench.measure([case])
        sizes.append(sum(path.stat().st_size for path in (project / "out").rglob("*")
                         if path.is_file()))
        psnrs.append(psnr_by_image(bench.databuild, project))
        seconds.append(case.cpu_seconds[0])
        remove(project)
    loss = max(psnrs[0][image] - psnrs[1][image] for image in psnrs[0])
    print(f"| {name} | {sizes[0]} | {sizes[1]} | {sizes[1] / sizes[0]:.3f} | {loss:.2f} "
          f"| {seconds[0]:.1f} | {seconds[1]:.1f} |", flush=True)


def run(bench: Bench, args: argparse.Namespace) -> None:
    textures = fetch_game(bench.folder) / "textures/mtrl"
    images = images_in(textures)
    print("2048x2048, encoding alone, on one thread\n")
    print(execute([build_benchmark("encoder_benchmark"), str(bench.runs * TIMINGS_PER_RUN),
                   bench.folder / "mosaic.png", *images], textures))
    print(f"| With `texture.rdo = {args.rdo}` | Bundled bytes | Tuned | Ratio (target 0.75) "
          "| Worst loss, dB | CPU seconds | Tuned |\n|---|---|---|---|---|---|---|")
    report_tuning(bench, "the mosaic", bench.folder, ["mosaic.png"], args.rdo)
    report_tuning(bench, f"{len(images)} textures", textures, images, args.rdo)
