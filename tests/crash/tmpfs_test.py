"""A real file system that fills up: a small tmpfs, in a mount namespace of the test's own."""
import os
import subprocess
import sys
import unittest

from scenarios import NAMES, Scenario
from trials import Trials

SKIPPED = 77
UNSHARE = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() != 0 else [])]
MOUNT = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs"]
PAGE = 4096


class FullTmpfs(Trials):
    def run_with_room(self, scenario, room):
        scenario.reset()
        filler = self.folder / "filler"
        status = os.statvfs(self.folder)
        filler.write_bytes(bytes(status.f_bavail * status.f_frsize - room))
        done = scenario.project.run(scenario.words)
        filler.unlink()
        return done

    def test_each_command_fails_clearly_until_it_has_room(self):
        subprocess.run([*MOUNT, self.folder], check=True)
        self.addCleanup(subprocess.run, ["umount", self.folder], check=True)
        for name in NAMES:
            scenario = Scenario(name, self.folder)
            room, succeeded = 0, False
            while not succeeded:
                done = self.run_with_room(scenario, room)
                succeeded = done.returncode == 0
                self.counts[name] += not succeeded
                with self.trial(f"{name} with {room} bytes free"):
                    scenario.check_exit(done)
                    scenario.check_recovery(succeeded)
                room += (room // PAGE // 2 + 3) * PAGE
            self.assertGreater(self.counts[name], 0)
            scenario.project.put({})
        self.conclude()


if __name__ == "__main__":
    if sys.argv[1:] == ["FullTmpfs"]:
        unittest.main()
    probe = subprocess.run(" ".join([*UNSHARE, *MOUNT, "/tmp"]), shell=True)
    if probe.returncode != 0:
        print("Skipped: this user may not mount a tmpfs")
        sys.exit(SKIPPED)
    os.execvp(UNSHARE[0], [*UNSHARE, sys.executable, "-B", __file__, "FullTmpfs"])
