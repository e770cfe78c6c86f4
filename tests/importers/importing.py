"""A project whose importers are obey.py."""
import json
import shutil
import sys
from pathlib import Path

from programs import run
from studio import Studio, png


def image(seed):
    """As obey.py takes it."""
    return png(seed).decode("latin-1")


def command(kind, number, more="", last=""):
    tool = f'"{sys.executable}", "-S", "tools/obey.py"'
    return (f'[[command]]\ntype = "{kind}"\nid = {number}\nsuffixes = ["{kind.lower()}"]\n'
            f'run = [{tool}, "obey", "{{input}}", "{{outputs}}", "{{settings}}", "{{report}}", '
            f'"{{root}}"{last}]\nscan = [{tool}, "scan", "{{input}}", "{{depfile}}"]\n{more}\n')


class Importing(Studio):
    COMMANDS = command("Imp", 0x200, "persistent = true\nsettings = { scale = 1 }") + command(
        "Sub", 0x201, "persistent = true")

    def start_again(self):
        super().start_again()
        (self.game / "tools").mkdir()
        shutil.copy(Path(__file__).with_name("obey.py"), self.game / "tools")
        self.configure(self.COMMANDS)

    def build(self, *flags, folder=None):
        done = run(folder or self.game, "--compile", "all", "--json", *flags)
        self.assertIn(done.returncode, (0, 1), done.stderr)
        return json.loads(done.stdout)

    def problems(self, *flags):
        return {(each["path"], each["code"]) for each in self.build(*flags)["diagnostics"]}

    def manifest(self, *flags):
        rows = map(json.loads, self.must("manifest", "list", "--json", *flags).splitlines())
        return {row["path"]: row for row in rows}

    def read(self, path, *flags):
        return json.loads(self.must("cat", path, *flags))
