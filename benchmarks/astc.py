"""A cold ASTC build of Debian's neverball-common, against ninja driving the codecs' own tools."""
import argparse
import json
import shutil
from pathlib import Path

from benchmarks.harness import Bench, Case, compiled, execute, remove, report

BLOCK = "4x4"
PRESET = "medium"
BITRATE = 96

SETTINGS = f"""
[targets.mobile]
texture = "astc"

[[rule]]
match = "**"
texture.astc_block = "{BLOCK}"
texture.quality = "{PRESET}"
sound.bitrate = {BITRATE}
"""
TARGET = ("--targetplatform", "mobile")

# For each type, the output's suffix and the peer's command. DataBuild leaves libopus at its
# default complexity, 9, where opusenc would raise it to 10.
PEERS = {
    "Texture": (".astc", f"astcenc -cs $in $out {BLOCK} -{PRESET} -j 1 -silent"),
    "Sound": (".opus", f"oggdec -Q -o - $in | opusenc --quiet --comp 9 --bitrate {BITRATE} - $out"),
    "Model": (".glb", "gltfpack -noq -i $in -o $out"),
    "Raw": ("", "cp $in $out"),
}


def add_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--only", default=".", metavar="FOLDER",
                       help="build only this folder of the game, such as snd, for a quick trial")


def fetch_game(folder: Path, packages: tuple[str, ...] = ("neverball-common",)) -> Path:
    execute(["apt-get", "download", *packages], folder)
    for package in folder.glob("*.deb"):
        execute(["dpkg", "-x", package, "package"], folder)
    return folder / "package/usr/share/games/neverball"


def make_project(bench: Bench, game: Path, name: str, extra_settings: str) -> Path:
    project = bench.folder / name
    shutil.copytree(game, project, symlinks=True)
    execute([bench.databuild, "init"], project)
    with open(project / "databuild.toml", "a") as file:
        file.write(SETTINGS + extra_settings)
    return project


def ninja_file(assets: list[dict[str, str]], tools: dict[str, tuple[str, str]]) -> str:
    lines = ["builddir = out"]
    for kind, (_, command) in tools.items():
        lines += [f"rule {kind}", f"  command = {command}"]
    for asset in assets:
        path = asset["path"].replace("$", "$$").replace(" ", "$ ").replace(":", "$:")
        lines.append(f"build out/{path}{tools[asset['type']][0]}: {asset['type']} game/{path}")
    return "\n".join(lines) + "\n"


def run(bench: Bench, args: argparse.Namespace) -> None:
    game = fetch_game(bench.folder) / args.only
    with_mips = make_project(bench, game, "mips", "")
    without_mips = make_project(bench, game, "no-mips", "texture.mips = false\n")

    # The peer builds exactly the assets that DataBuild does.
    expected = compiled(execute(bench.build_command(*TARGET), without_mips))
    listing = execute([bench.databuild, "manifest", "list", "--json", *TARGET], without_mips)
    assets = [json.loads(line) for line in listing.splitlines()]
    peer = bench.folder / "peer"
    shutil.copytree(game, peer / "game", symlinks=True)
    (peer / "build.ninja").write_text(ninja_file(assets, PEERS))

    def cold(name: str, project: Path, jobs: int) -> Case:
        return Case(name, bench.build_command(*TARGET, f"-j{jobs}"), project,
                    prepare=lambda: remove(project / ".databuild"),
                    did_its_work=lambda output: compiled(output) == expected > 0)

    one = cold("databuild -j1", with_mips, 1)
    two = cold("databuild -j2", with_mips, 2)
    same_work = cold("databuild -j2, no mips", without_mips, 2)
    ninja = Case("ninja -j2, no mips", ["ninja", "-j2"], peer, prepare=lambda: remove(peer / "out"),
                 did_its_work=lambda output: f"[{len(assets)}/{len(assets)}]" in output)
    cases = [one, two, same_work, ninja]
    bench.measure(cases)
    print(f"{len(assets)} assets; ASTC {BLOCK} {PRESET}; Opus at {BITRATE} kbit/s\n")
    report(cases, [(one, two), (same_work, ninja), (two, ninja)])
