"""Debian's Neverball, cold, with default settings, against ninja driving NVIDIA's nvcompress."""
import argparse
import json
import shutil
import statistics
from pathlib import Path

from benchmarks import astc
from benchmarks.harness import ROOT, Bench, Case, compiled, execute, remove, report

PACKAGES = ("neverball-common", "neverball-data")
IMAGES = (".png", ".jpg")
# It makes mips too. Its default fit is as good as cluster fit, and `-fast` is far worse.
NVCOMPRESS = "nvcompress -nocuda {} -bc1 $in $out >/dev/null"


def add_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--earlier", type=Path, metavar="PROGRAM",
                       help="also compare textures' CPU time and PSNR with this databuild's")
    group.add_argument("--game-folder", type=Path, metavar="FOLDER",
                       help="build this folder's files, instead of Neverball")


def images_in(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*")
                  if path.suffix in IMAGES and not path.is_symlink())


def make_project(project: Path, game: Path, names: list[str], settings: str = "") -> Path:
    for name in names:
        (project / "assets" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(game / name, project / "assets" / name)
    (project / "databuild.toml").write_text(
        f'[project]\nassets = "assets"\n[targets.pc]\ntexture = "bc"\n{settings}')
    return project


def psnr_by_image(databuild: Path, project: Path) -> dict[str, float]:
    script = ROOT / "benchmarks/programs/texture_psnr.py"
    names = images_in(project / "assets")
    found: dict[str, float] = json.loads(
        execute(["/usr/bin/python3", script, databuild, project, *names], project))
    return found


def cold(name: str, bench: Bench, project: Path) -> Case:
    return Case(name, bench.build_command("-j2"), project,
                prepare=lambda: remove(project / ".databuild"),
                did_its_work=lambda output: compiled(output) > 0)


def with_ninja(name: str, bench: Bench, project: Path, fit: str) -> Case:
    """Builds exactly the assets that DataBuild does."""
    execute(bench.build_command(), project)
    listing = execute([bench.databuild, "manifest", "list", "--json"], project)
    assets = [json.loads(line) for line in listing.splitlines()]
    peer = bench.folder / name
    shutil.copytree(project / "assets", peer / "game")
    tools = astc.PEERS | {"Texture": (".dds", NVCOMPRESS.format(fit))}
    (peer / "build.ninja").write_text(astc.ninja_file(assets, tools))
    return Case(name, ["ninja", "-j2"], peer, prepare=lambda: remove(peer / "out"), most_runs=1,
                did_its_work=lambda output: f"[{len(assets)}/{len(assets)}]" in output)


def report_earlier(now: Case, earlier: Case) -> None:
    ours, theirs = (psnr_by_image(Path(case.command[0]), case.folder) for case in (now, earlier))
    gains = sorted((ours[name] - theirs[name], name) for name in ours.keys() & theirs.keys())
    share = statistics.median(now.cpu_seconds) / statistics.median(earlier.cpu_seconds)
    print(f"\nTextures take {share:.3f} of the earlier program's CPU time (target 0.1). "
          f"Of {len(gains)} in BC1 or BC3, the median PSNR changes by "
          f"{gains[len(gains) // 2][0]:+.3f} dB, and the worst by {gains[0][0]:+.3f} dB "
          f"(target -0.1): {gains[0][1]}")


def run(bench: Bench, args: argparse.Namespace) -> None:
    game = args.game_folder or astc.fetch_game(bench.folder, PACKAGES)
    files = [str(path.relative_to(game)) for path in game.rglob("*")
             if path.is_file() and not path.is_symlink()]
    images = images_in(game)
    whole = make_project(bench.folder / "whole", game, files)
    textures = make_project(bench.folder / "textures", game, images)
    ours = cold("databuild, textures", bench, textures)
    pairs = [(cold("databuild, whole game", bench, whole),
              with_ninja("ninja, whole game", bench, whole, "")),
             (ours, with_ninja("ninja, textures, nvcompress -fast", bench, textures, "-fast"))]
    cases = [case for pair in pairs for case in pair]
    if args.earlier:
        earlier = cold("earlier databuild, textures",
                       Bench(args.earlier.resolve(), bench.folder, bench.runs),
                       make_project(bench.folder / "earlier", game, images))
        earlier.most_runs = 1
        cases.append(earlier)
        pairs.append((ours, earlier))
    bench.measure(cases)
    print(f"{len(files)} files, of which {len(images)} are images; two jobs\n")
    report(cases, pairs)
    if args.earlier:
        report_earlier(ours, earlier)
