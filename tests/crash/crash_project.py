"""A small project with every way of storing a result, and the real program run on it."""
import contextlib
import io
import json
import os
import random
import sqlite3
import subprocess
import tempfile
from pathlib import Path

from PIL import Image
from programs import BIN
from trees import files_under, put_tree, read_tree

STATE = ".databuild/"
BUILD = ["--compile", "all"]


def scratch():
    """In memory where possible: no test here depends on a real sync, and they take most time."""
    return tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None)


def _png(seed):
    out = io.BytesIO()
    Image.frombytes("RGB", (4, 4), random.Random(seed).randbytes(48)).save(out, "PNG")
    return out.getvalue()


def sources(edition):
    """Editions differ in a packed blob, a large one, a texture, an include and a file's name."""
    texts = {
        "databuild.toml": '[project]\nassets = "assets"\n',
        "schemas/game.ddl": "class ItemData { ref<Texture> icon; array<ref<Item>> related; }\n"
                            "asset Item = 0x100 { ItemData; }\n",
        "assets/all.package.json": '{"roots": ["/items/**", "/art/icon.png", "/movie.dat"]}',
        "assets/notes.package.json": '{"roots": ["/notes/**"]}',
        "assets/notes/same.txt": "in every edition",
        f"assets/notes/only{edition}.txt": f"in edition {edition}",
        "assets/items/sword.item.json": '{"icon": "../art/icon.png"}',
        "assets/items/chest.item.json": '{"icon": "/art/icon.png", "related": ["sword.item.json"]}',
        "assets/art/icon.png.meta": "[texture]\nmips = false\n",
        "assets/paint.mtl": f"newmtl paint\nKd 0.{edition} 0 0\n",
        "assets/flag.obj": "mtllib paint.mtl\nusemtl paint\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n",
    }
    return {**{name: text.encode() for name, text in texts.items()},
            "assets/art/icon.png": _png(edition),
            "assets/movie.dat": random.Random(edition).randbytes(270_000)}


def sources_in(tree):
    return {name: data for name, data in files_under(tree, "").items()
            if not name.startswith(STATE)}


def committed_keys(tree):
    """The results that SQLite finds in a copy of the branchless database."""
    with scratch() as folder:
        for name, data in files_under(tree, STATE + "cache/branchless.db").items():
            (Path(folder) / Path(name).name).write_bytes(data)
        with contextlib.closing(sqlite3.connect(folder + "/branchless.db")) as database:
            try:
                return {key for key, in database.execute("SELECT key FROM compiled_assets")}
            except sqlite3.DatabaseError:
                return set()


class Project:
    def __init__(self, root):
        self.root = root
        root.mkdir()

    def read(self):
        return read_tree(self.root)

    def put(self, tree):
        put_tree(self.root, tree)

    def edit(self, edition):
        self.put({**files_under(self.read(), STATE), **sources(edition)})

    def start(self, words, variables=None):
        return subprocess.Popen(
            [BIN / "databuild", "--json", *words], cwd=self.root, text=True,
            env={**os.environ, **(variables or {})}, start_new_session=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def run(self, words, variables=None):
        return finish(self.start(words, variables))

    def succeed(self, words):
        done = self.run(words)
        assert done.returncode == 0, f"{words} gave {done.returncode}: {done.stderr}"
        return json.loads(done.stdout)


def finish(process):
    with process:
        try:
            out, err = process.communicate(timeout=300)
        finally:
            process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)
