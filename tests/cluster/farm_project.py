"""A project that uses a farm, and what every story about one checks."""
import hashlib
import json
import random
import shlex
import shutil
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from programs import BIN, ENVIRONMENT, must, run, serving, write_files
from stand_in import StandIn
from studio import files_in

TOOL = """
[[command]]
type = "Baked"
id = 0x200
suffixes = ["bake"]
run = ["sh", "bake.sh", "{input}", "{output}"]
check_inputs = false
"""
# Here it can be made to wait for the farm, so that no story depends on which of the two is faster.
BAKE = """case $PATH in
  *farm-bin*) echo >> {top}/ran-there ;;
  *) tries=0
     until [ $(wc -l < {top}/ran-there) -ge $(cat {top}/awaited) ]; do
       [ $((tries += 1)) -lt 1200 ] || echo 0 > {top}/awaited
       sleep 0.05
     done ;;
esac
{{ echo baked; cat "$1"; }} > "$2"
"""
ALWAYS = 1_000_000


def noise(seed, size):
    return random.Random(seed).randbytes(size)


def prose(seed, size):
    """Bytes that compress to about half."""
    return noise(seed, size // 2).hex().encode()


def hash_of(data):
    return hashlib.sha256(data).hexdigest()


def codes(report):
    return [found["code"] for found in report["diagnostics"]]


class FarmProject(unittest.TestCase):
    def setUp(self):
        self.top = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.game = self.top / "game"
        self.settings = {"project": {"assets": "assets", "name": self.id()}, "remote": {}}
        self.instance = ""
        self.tool = TOOL
        self.clean = None
        # The farm's machines find this on their PATH. It adds what /etc/databuild would.
        launcher = shlex.join([str(BIN / "databuild-worker"), "--tools",
                               str(self.game / "databuild.toml")])
        write_files(self.top, {"farm-bin/databuild-worker": f'#!/bin/sh\nexec {launcher} "$@"\n',
                               "game/bake.sh": BAKE.format(top=shlex.quote(str(self.top))),
                               "ran-there": "", "awaited": "0"})
        (self.top / "farm-bin/databuild-worker").chmod(0o755)
        self.farm_path = f"{self.top}/farm-bin:/usr/bin:/bin"
        self.configure("remote", path=self.farm_path, jobs=2)

    def configure(self, table="remote", **values):
        self.settings[table] = self.settings.get(table, {}) | values
        (self.game / "databuild.toml").write_text("".join(
            f"[{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
            for name, keys in self.settings.items()) + self.tool)

    def start_stand_in(self, engine):
        self.blobs = Path(tempfile.mkdtemp(dir=self.top)) / "cas"
        self.stand_in = StandIn(engine, self.blobs)
        self.url = self.enterContext(self.stand_in.serving())
        self.instance = engine.instance
        self.settings.pop("remote.properties", None)
        self.configure("remote.properties", **engine.platform)

    def start_worker(self):
        self.blobs = self.top / "store/cas"
        with mock.patch.dict(ENVIRONMENT, PATH=self.farm_path):
            self.url = self.enterContext(serving(
                self.top, "--store", "store", "-j1", "--tools", "game/databuild.toml",
                program="databuild-worker"))

    def remote(self):
        return "--remote", f"{self.url}/{self.instance}".rstrip("/")

    def put_between(self, relay):
        self.url = self.enterContext(relay.before(self.url))
        return relay

    def add(self, files):
        write_files(self.game / "assets", files)
        self.clean = None

    def stored(self):
        """The server's blobs, as files by their hashes."""
        return {path.name: path for path in self.blobs.rglob("?" * 64)}

    def evict(self, chosen=lambda data: True):
        paths = [path for path in self.stored().values() if chosen(path.read_bytes())]
        for path in paths:
            path.unlink()
        return len(paths)

    def clean_build(self):
        """The report and the exported files of a build that knows no farm."""
        if self.clean is None:
            folder = Path(tempfile.mkdtemp(dir=self.top))
            shutil.copytree(self.game, folder, ignore=shutil.ignore_patterns(".databuild"),
                            dirs_exist_ok=True)
            report = json.loads(must(folder, "--compile", "all", "--json"))
            self.clean = report, self.exported(folder)
        return self.clean

    def exported(self, folder):
        out = Path(tempfile.mkdtemp(dir=self.top)) / "out"
        done = run(folder, "export", out)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return {name: hash_of(data) for name, data in files_in(out).items()}

    def invoke(self, *words, status=0, awaited=0):
        """The report of a command in a fresh checkout, whose manifest must be a clean build's.
        Tools wait here until `awaited` have run on the farm."""
        expected = self.clean_build()[0]["manifests"]
        shutil.rmtree(self.game / ".databuild", ignore_errors=True)
        write_files(self.top, {"ran-there": "", "awaited": str(awaited)})
        done = run(self.game, *words, *self.remote(), "--json")
        write_files(self.top, {"awaited": "0"})
        self.assertEqual(done.returncode, status, done.stderr + done.stdout)
        report = json.loads(done.stdout)
        self.assertEqual(report["manifests"], expected)
        return report

    def assert_quiet(self, report):
        # A loaded machine can make any job late.
        self.assertEqual(
            [found for found in report["diagnostics"] if found["code"] != "farm-slow"], [])

    def assert_has_every_byte(self):
        self.assertEqual(self.exported(self.game), self.clean_build()[1])

    def distribute(self, awaited=0):
        report = self.invoke("--compile", "all", "--distribute", "-j1", awaited=awaited)
        self.assert_has_every_byte()
        return report

    def assert_the_farm_does_the_job(self):
        """For a project with one job that can be sent."""
        report = self.distribute(ALWAYS)
        self.assertEqual((report["distributed"], report["diagnostics"]), (1, []))

    def publish(self):
        report = self.invoke("--compile", "all", "--publish")
        self.assertEqual(report["diagnostics"], [])
        return report

    def fetch(self):
        report = self.invoke("fetch")
        self.assert_has_every_byte()
        return report

    def assert_fetches_everything(self):
        report = self.fetch()
        self.assertEqual((report["compiled"], report["diagnostics"]), (0, []))
