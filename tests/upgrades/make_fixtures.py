#!/usr/bin/env python3
"""Writes fixtures/VERSION.tar.xz, with every stored format as the built programs write it.

Run it for a release that changes a format. A released set is never changed or removed.
"""
import io
import re
import shutil
import socket
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from game import SOURCES, SWORD, load_with_client, sword_with
from programs import must, serving, write_files

HOST = socket.gethostname()


def make_project(root):
    project = root / "project"
    write_files(project, SOURCES)
    must(project, "--compile", "all")
    must(project, "mv", "old name.txt", "notes.txt")
    must(project, "--compile", "all")
    must(project, "sync", "../synced")
    with serving(project, "serve") as url:
        load_with_client(url, "notes.txt", archive=root / "archive")


def make_shipped(root, scratch):
    write_files(scratch, SOURCES)
    must(scratch, "package", "keygen", "winter", "--keys", root / "keys")
    for name, power in (("bundles", 7), ("next", 8)):
        write_files(scratch, {f"assets/{SWORD}": sword_with(power)})
        must(scratch, "--bundle", "--environment", "shipping", "--keys", root / "keys",
             "--out", name)
    must(scratch, "package", "patch", "bundles", "next", "--out", root / "next.patch")
    shutil.copytree(next((scratch / "bundles").glob("desktop.*")), root / "bundles")


def make_farm(root, scratch):
    write_files(scratch, SOURCES)
    with serving(root, "--store", "farm", program="databuild-worker") as url:
        must(scratch, "--publish", "--reserve", "1.0", "--remote", url)


def make_repository(root, scratch):
    write_files(scratch, SOURCES)
    with serving(root, "repo", "serve", "--store", "repository") as url:
        must(scratch, "repo", "import", url)
        must(root, "repo", "clone", url, "workspace")
        workspace = root / "workspace"
        must(workspace, "asset", "checkout", SWORD)
        write_files(workspace, {f"assets/{SWORD}": sword_with(8)})
        must(workspace, "asset", "commit", "-m", "Sharpen the sword")
        must(workspace, "branch", "create", "winter")
        # An edit that only the journal still holds.
        must(workspace, "asset", "checkout", SWORD)
        write_files(workspace, {f"assets/{SWORD}": sword_with(9)})
        must(workspace, "asset", "revert", SWORD)


def hide_this_machine(root):
    """A repository notes where each workspace is. Its records hold lengths, so those must stay."""
    place = re.compile(re.escape(f"{HOST}:{root.parent}".encode()))
    with closing(sqlite3.connect(root / "repository/repository.db")) as database, database:
        for (record,) in database.execute("SELECT record FROM workspaces").fetchall():
            hidden = place.sub(lambda found: b"x" * len(found[0]), record)
            database.execute("UPDATE workspaces SET record = ? WHERE record = ?", (hidden, record))


def pack(root, out):
    hide_this_machine(root)
    for database in root.rglob("*.db"):
        with closing(sqlite3.connect(database)) as connection:
            connection.execute("VACUUM")
    with tarfile.open(out, "w:xz") as archive:
        for path in sorted(path for path in root.rglob("*") if path.is_file()):
            content = path.read_bytes()
            if any(text.encode() in content for text in (str(root.parent), f"{HOST}:/")):
                sys.exit(f"{path} holds a path or the name of this machine")
            member = tarfile.TarInfo(str(path.relative_to(root)))
            member.size, member.mode = len(content), path.stat().st_mode & 0o777
            archive.addfile(member, io.BytesIO(content))


def main():
    with tempfile.TemporaryDirectory() as name:
        root = Path(name, "fixture")
        root.mkdir()
        out = Path(__file__).parent / f"fixtures/{must(root, '--version').split()[-1]}.tar.xz"
        if out.exists():
            sys.exit(f"{out} exists; a new set needs a new version")
        make_project(root)
        for make in (make_shipped, make_farm, make_repository):
            make(root, Path(name, make.__name__))
        pack(root, Path(name, "packed"))
        shutil.move(Path(name, "packed"), out)


if __name__ == "__main__":
    main()
