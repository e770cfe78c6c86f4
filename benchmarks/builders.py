"""Each builder, cold, against ninja driving the best command-line tool for the same work."""
import argparse
import os
import shutil
import statistics
from dataclasses import dataclass
from pathlib import Path

from benchmarks.astc import BITRATE, PEERS, SETTINGS, TARGET, fetch_game
from benchmarks.harness import Bench, Case, compiled, execute, remove

# A sample of the game's images keeps three runs within two minutes.
EVERY_NTH_IMAGE = 2
# The game's models take less than 0.1 s, so they are also measured at a size that outlasts a start.
MODEL_COPIES = 20
SHADER_PACKAGE = "kodi-visualization-shadertoy-data"
# What a Shadertoy host declares around a shader, for Vulkan.
SHADER_HEAD = """#version 450
layout(binding = 0) uniform Inputs {
  vec3 iResolution;
  float iTime;
  vec4 iMouse;
  float iChannelTime[4];
};
layout(binding = 1) uniform sampler2D iChannel0;
layout(binding = 2) uniform sampler2D iChannel1;
layout(binding = 3) uniform sampler2D iChannel2;
layout(location = 0) out vec4 result;
#define iGlobalTime iTime
#define texture2D texture
"""
SHADER_TAIL = "\nvoid main() { mainImage(result, gl_FragCoord.xy); }\n"


@dataclass
class Contest:
    builder: str
    peer: str
    command: str
    suffix: str
    sources: list[Path]


def add_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--builder", choices=["texture", "model", "shader", "sound"],
                       help="measure only this one")


def find(folder: Path, *suffixes: str) -> list[Path]:
    return sorted(path for path in folder.rglob("*")
                  if path.suffix in suffixes and not path.is_symlink())


def fetch_shaders(folder: Path) -> list[Path]:
    execute(["apt-get", "download", SHADER_PACKAGE], folder)
    execute(["dpkg", "-x", next(folder.glob(f"{SHADER_PACKAGE}_*.deb")), "shaders"], folder)
    for path in find(folder / "shaders", ".glsl"):
        if b"void mainImage" in (text := path.read_bytes()):
            path.with_suffix("").write_bytes(SHADER_HEAD.encode() + text + SHADER_TAIL.encode())
    return find(folder / "shaders", ".frag")


def distinct_copies(models: list[Path], folder: Path) -> list[Path]:
    folder.mkdir()
    for number, model in enumerate(models * MODEL_COPIES):
        (folder / f"{number}.obj").write_bytes(b"# %d\n" % number + model.read_bytes())
    return find(folder, ".obj")


def contests(folder: Path) -> list[Contest]:
    game = fetch_game(folder)
    models = find(game, ".obj")
    return [
        Contest("texture", "astcenc", PEERS["Texture"][1], ".astc",
                find(game, ".png", ".jpg")[::EVERY_NTH_IMAGE]),
        Contest("model", "gltfpack", PEERS["Model"][1], ".glb", models),
        Contest(f"model x{MODEL_COPIES}", "gltfpack", PEERS["Model"][1], ".glb",
                distinct_copies(models, folder / "copies")),
        Contest("shader", "glslc", "glslc -O $in -o $out", ".spv", fetch_shaders(folder)),
        Contest("sound", "opusenc", PEERS["Sound"][1], ".opus", find(game, ".ogg")),
    ]


def make_project(project: Path, contest: Contest) -> int:
    """Returns the number of assets. A file that repeats is left out: only ninja would redo it."""
    (project / "assets").mkdir(parents=True)
    (project / "databuild.toml").write_text(
        f'[project]\nassets = "assets"\n{SETTINGS}texture.mips = false\n')
    distinct = {source.read_bytes(): source for source in contest.sources}.values()
    lines = ["builddir = out", "rule peer", f"  command = {contest.command}"]
    for number, source in enumerate(distinct):
        shutil.copy(source, project / f"assets/{number}{source.suffix}")
        lines.append(f"build out/{number}{contest.suffix}: peer assets/{number}{source.suffix}")
    (project / "build.ninja").write_text("\n".join(lines) + "\n")
    return len(distinct)


def compare(bench: Bench, contest: Contest, cores: int) -> str:
    project = bench.folder / contest.builder
    count = make_project(project, contest)
    ours = Case(f"databuild, {contest.builder}", bench.build_command(*TARGET, f"-j{cores}"),
                project, prepare=lambda: remove(project / ".databuild"),
                did_its_work=lambda output: compiled(output) == count > 0)
    peer = Case(contest.peer, ["ninja", f"-j{cores}"], project,
                prepare=lambda: remove(project / "out"),
                did_its_work=lambda output: f"[{count}/{count}]" in output)
    bench.measure([ours, peer])
    seconds = [statistics.median(case.seconds) for case in (ours, peer)]
    our_text, peer_text = (f"{median:.3f} ({min(case.seconds):.3f} to {max(case.seconds):.3f})"
                           for median, case in zip(seconds, (ours, peer)))
    return (f"| {contest.builder} | {count} | {our_text} | {contest.peer} | {peer_text} "
            f"| {seconds[0] / seconds[1]:.2f} |")


def run(bench: Bench, args: argparse.Namespace) -> None:
    cores = len(os.sched_getaffinity(0))
    rows = [compare(bench, contest, cores) for contest in contests(bench.folder)
            if args.builder in (None, contest.builder.split()[0])]
    print(f"{cores} jobs on each side; Opus at {BITRATE} kbit/s\n\n"
          "| Builder | Assets | Seconds | Peer | Peer's seconds | Ratio |\n"
          "|---|---|---|---|---|---|", *rows, sep="\n", flush=True)
