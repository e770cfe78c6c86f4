"""Writes seeded projects with a large game's mix of assets, and the same graph for other tools.

A tenth are textures, a tenth are kits that depend on six items, and the rest are items. Half the
items inherit from another, and each refers to a texture and to up to two items.
"""
import json
import os
import random
import struct
import zlib
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

FOLDER_SIZE = 250
LOCALES = ["en", "de", "fr", "es", "it", "nl", "pl", "pt", "ru", "tr", "ja", "ko", "zh"]
# 3 platforms, 3 environments, 2 regions and 13 locales: 234 configurations.
SETTINGS = "\n".join([
    '[project]\nname = "generated"',
    '[targets.desktop]\ntexture = "bc"\nplatforms = ["pc", "console"]',
    '[targets.mobile]\ntexture = "astc"\nplatforms = ["handheld"]',
    "[platforms]\npc = 1\nconsole = 2\nhandheld = 3",
    "[regions]\nwest = 1\neast = 2",
    "[locales]", *(f"{name} = {number + 1}" for number, name in enumerate(LOCALES)), ""])
SCHEMA = """
enum Grade { plain, fine, unique }
class Handling { int32 weight = 10; float32 reach = 1.5; }
class Gear {
  string name;
  Grade grade = plain;
  Handling handling;
  array<string> keywords;
  ref<Texture> picture;
  array<ref<Item>> goes_with;
  scope editor:
  string remark;
}
class Loadout { string name; array<ref<Item>> gear; }
asset Item = 0x100 { Gear; specializes locale; }
asset Kit = 0x101 { Loadout; dependson Item; }
"""
BAZEL_RULE = """
def _copy(ctx):
    out = ctx.actions.declare_file(ctx.label.name + ".out")
    ctx.actions.run(executable = "/bin/cp", arguments = [ctx.file.src.path, out.path],
                    inputs = [ctx.file.src] + ctx.files.deps, outputs = [out])
    return [DefaultInfo(files = depset([out]))]

copy = rule(_copy, attrs = {"src": attr.label(allow_single_file = True), "deps": attr.label_list()})
"""
SUFFIXES = {"texture": "png", "item": "item.json", "kit": "kit.json"}
Graph = dict[str, list[str]]


def path_of(kind: str, number: int, tag: str = "") -> str:
    return f"{kind}s/{number // FOLDER_SIZE:04}/{kind}_{number:07}{tag}.{SUFFIXES[kind]}"


def noise_png(chance: random.Random, side: int = 8) -> bytes:
    pixels = b"".join(bytes(1) + chance.randbytes(3 * side) for _ in range(side))
    image = bytearray(b"\x89PNG\r\n\x1a\n")
    for part in (b"IHDR" + struct.pack(">2I5B", side, side, 8, 2, 0, 0, 0),
                 b"IDAT" + zlib.compress(pixels), b"IEND"):
        image += (len(part) - 4).to_bytes(4, "big") + part + zlib.crc32(part).to_bytes(4, "big")
    return bytes(image)


def as_file(fields: dict[str, object]) -> bytes:
    return json.dumps(fields, indent=2).encode()


@dataclass(frozen=True)
class Project:
    folder: Path
    assets: int

    def count(self, kind: str) -> int:
        return self.assets - self.assets // 10 * 2 if kind == "item" else self.assets // 10

    def _files(self, kind: str, number: int,
               chance: random.Random) -> Iterator[tuple[str, bytes, list[str]]]:
        def any_of(other: str) -> str:
            return path_of(other, chance.randrange(self.count(other)))

        if kind == "texture":
            yield path_of(kind, number), noise_png(chance), []
        elif kind == "kit":
            gear = sorted({any_of("item") for _ in range(6)})
            yield (path_of(kind, number),
                   as_file({"name": f"Kit {number}", "gear": ["/" + item for item in gear]}), gear)
        else:
            fields: dict[str, object] = {
                "name": f"Item {number}", "grade": chance.choice(["plain", "fine", "unique"]),
                "handling": {"weight": chance.randrange(999), "reach": chance.randrange(99) / 4},
                "keywords": [f"key{chance.randrange(500)}" for _ in range(chance.randrange(4))],
                "picture": "/" + any_of("texture"),
                "goes_with": ["/" + any_of("item") for _ in range(chance.randrange(3))],
                "remark": "For editors' eyes."}
            if number % 1000 == 500:
                yield path_of(kind, number, "@de"), as_file({**fields, "name": "Ding"}), []
            bases = [path_of(kind, number // 8)] if number % 2 else []
            yield (path_of(kind, number),
                   as_file({**{"$base": "/" + base for base in bases}, **fields}), bases)

    def _write_folder(self, start: tuple[str, int]) -> Graph:
        kind, first = start
        chance = random.Random(f"{kind} {first}")
        (self.folder / "assets" / path_of(kind, first)).parent.mkdir(parents=True)
        graph = {}
        for number in range(first, min(first + FOLDER_SIZE, self.count(kind))):
            for path, content, dependencies in self._files(kind, number, chance):
                (self.folder / "assets" / path).write_bytes(content)
                graph[path] = dependencies
        return graph

    def write(self) -> Graph:
        """Returns each file's build dependencies."""
        write_settings(self.folder)
        starts = [(kind, first) for kind in SUFFIXES
                  for first in range(0, self.count(kind), FOLDER_SIZE)]
        with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            graphs = pool.map(self._write_folder, starts, chunksize=8)
            return {path: needs for graph in graphs for path, needs in graph.items()}


def write_settings(folder: Path) -> None:
    for name in ("schemas", "assets"):
        (folder / name).mkdir(parents=True)
    (folder / "databuild.toml").write_text(SETTINGS)
    (folder / "schemas/game.ddl").write_text(SCHEMA)


def write_ninja(folder: Path, graph: Graph) -> None:
    with (folder / "build.ninja").open("w") as out:
        out.write("builddir = ninja-out\nrule copy\n  command = cp $in $out\n")
        for path, dependencies in graph.items():
            waits = [*(["|"] if dependencies else []), *(f"ninja-out/{d}" for d in dependencies)]
            print(f"build ninja-out/{path}: copy assets/{path}", *waits, file=out)


def write_bazel(folder: Path, graph: Graph) -> None:
    (folder / "WORKSPACE").touch()
    (folder / "copy.bzl").write_text(BAZEL_RULE)
    with (folder / "BUILD").open("w") as out:
        out.write('load(":copy.bzl", "copy")\n')
        for path, dependencies in graph.items():
            labels = [":" + dependency for dependency in dependencies]
            out.write(f"copy(name = {path!r}, src = {'assets/' + path!r}, deps = {labels!r})\n")
