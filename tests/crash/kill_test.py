"""kill -9 at random moments. DATABUILD_CRASH_KILLS is how many must land on a running program."""
import math
import os
import random
import signal
import time
import unittest

from crash_project import finish
from scenarios import NAMES, Scenario
from trials import SEED, Trials

KILLS = int(os.environ.get("DATABUILD_CRASH_KILLS", "35"))


class Kills(Trials):
    def kill_repeatedly(self, scenario, kills):
        moments = random.Random(f"{SEED} {scenario.name}")
        scenario.reset()
        began = time.monotonic()
        scenario.project.succeed(scenario.words)
        span = time.monotonic() - began
        while self.counts[scenario.name] < kills:
            scenario.reset()
            delay = moments.uniform(0, span)
            process = scenario.project.start(scenario.words)
            time.sleep(delay)
            # It has not been waited for, so the id is still its own.
            os.killpg(process.pid, signal.SIGKILL)
            done = finish(process)
            landed = done.returncode == -signal.SIGKILL
            self.counts[scenario.name if landed else "too late"] += 1
            self.counts["after a change"] += landed and scenario.project.read() != scenario.start
            # Follows the machine's load, and keeps the very end of a run within reach.
            span *= 1.03 if landed else 0.8
            with self.trial(f"{scenario.name} after {delay:.4f} s"):
                assert landed or done.returncode == 0, done.stderr
                scenario.check_recovery(succeeded=not landed)

    def test_the_next_build_is_a_clean_one(self):
        for name in NAMES:
            self.kill_repeatedly(Scenario(name, self.folder), math.ceil(KILLS / len(NAMES)))
        self.conclude()


if __name__ == "__main__":
    unittest.main()
