"""A fault at each call that changes the disk. DATABUILD_CRASH_STRIDE=1 leaves none out."""
import os
import random
import shutil
import signal
import unittest

from crash_project import BUILD, Project, committed_keys
from power_loss import Disk
from programs import serving
from scenarios import NAMES, Scenario
from trials import SEED, Trials

STRIDE = int(os.environ.get("DATABUILD_CRASH_STRIDE", "25"))
CHOSEN = os.environ.get("DATABUILD_CRASH_SCENARIOS", " ".join(NAMES)).split()


class Faults(Trials):
    def run_with(self, scenario, kind, at, **more):
        """Returns the outcome, the calls made, and the disk."""
        record = self.folder / "record"
        shutil.rmtree(record, ignore_errors=True)
        record.mkdir()
        scenario.reset()
        disk = Disk(scenario.project.root, record)
        done = scenario.project.run(scenario.words, {
            "LD_PRELOAD": os.environ["FAULTY_DISK"], "FAULT_ROOT": str(scenario.project.root),
            "FAULT_RECORD": str(record), "FAULT_KIND": kind, "FAULT_AT": str(at), **more})
        return done, (record / "calls").read_text().splitlines(), disk

    def places(self, scenario, kind):
        """Call numbers. A run of writes is thinned most, as little differs between them."""
        _, calls, _ = self.run_with(scenario, "none", 0)
        self.assertLessEqual({"write", "sync"}, {call.split()[0] for call in calls})
        self.counts[scenario.name] = len(calls)
        choice = random.Random(f"{SEED} {scenario.name} {kind}")
        return [at for at, call in enumerate(calls, 1)
                if choice.random() * STRIDE < (1 if call.startswith("write") else 3)]

    def sweep_errors(self, kind):
        for name in CHOSEN:
            scenario = Scenario(name, self.folder)
            for at in self.places(scenario, kind):
                done, calls, _ = self.run_with(scenario, kind, at)
                self.counts["injected"] += len(calls) >= at
                self.counts["failed"] += done.returncode != 0
                with self.trial(f"{name} {at} {calls[at - 1:at]}"):
                    scenario.check_exit(done)
                    scenario.check_recovery(succeeded=done.returncode == 0)
        self.assertGreater(self.counts["failed"], 0)
        self.conclude()

    def lose_power(self, scenario, at, **more):
        """At call 0, the power goes just after the command has succeeded."""
        done, calls, disk = self.run_with(scenario, "power", at, **more)
        reached = 0 < at <= len(calls)
        self.assertEqual(done.returncode, -signal.SIGKILL if reached else 0, done.stderr)
        self.counts["injected"] += 1
        unsynced_lost = disk.names_without_bytes()
        committed = committed_keys(unsynced_lost)
        images = {"torn": disk.torn(random.Random(f"{SEED} {at}"))}
        # A write changes neither of these, so the call after the writes stands for them all.
        if not reached or not calls[at - 1].startswith("write"):
            images.update(only_synced=disk.only_synced(), names_without_bytes=unsynced_lost)
        for image, tree in images.items():
            scenario.project.put(tree)
            with self.trial(f"{scenario.name} {at} {calls[at - 1:at]} {image}"):
                scenario.check_recovery(succeeded=not reached, committed=committed)

    def test_io_error(self):
        self.sweep_errors("eio")

    def test_full_disk(self):
        self.sweep_errors("full")

    def test_power_loss(self):
        for name in CHOSEN:
            scenario = Scenario(name, self.folder)
            for at in [*self.places(scenario, "power"), 0]:
                self.lose_power(scenario, at)
        self.conclude()

    def test_an_import_holds_a_whole_move_or_none(self):
        scenario = Scenario("mv", self.folder)
        _, calls, _ = self.run_with(scenario, "none", 0)
        for at in [at for at, call in enumerate(calls, 1) if call.startswith("rename")]:
            self.run_with(scenario, "power", at)
            clone = Project(self.folder / f"clone{at}")
            with serving(self.folder, "repo", "serve", "--store", f"store{at}") as url:
                done = scenario.project.run(["repo", "import", url])
                self.assertEqual(done.returncode, 0, done.stderr)
                self.counts["finished"] += "move-finished" in done.stderr
                clone.succeed(["repo", "clone", url, "."])
                with self.trial(f"{at} {calls[at - 1]}"):
                    scenario.check_manifests(clone.succeed(BUILD)["manifests"])
        self.conclude()
        self.assertGreater(self.counts["finished"], 0)

    def test_ignored_syncs_are_noticed(self):
        for name, complaint in [("cold", "with only 0 to do"), ("mv", "wrong sources"),
                                ("bundle", "neither the old set nor the new")]:
            self.failures.clear()
            self.lose_power(Scenario(name, self.folder), 0, FAULT_DEAF="1")
            self.assertIn(complaint, "\n".join(self.failures))


if __name__ == "__main__":
    unittest.main()
