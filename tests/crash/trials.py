"""A test case that runs many trials, and reports every kind of failure once."""
import collections
import contextlib
import os
import unittest
from pathlib import Path

from crash_project import scratch

SEED = int(os.environ.get("DATABUILD_CRASH_SEED", "1"))


class Trials(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(scratch())).resolve()
        self.counts = collections.Counter()
        self.failures = collections.defaultdict(list)

    @contextlib.contextmanager
    def trial(self, label):
        self.counts["trials"] += 1
        try:
            yield
        except AssertionError as failure:
            self.failures[str(failure)].append(label)

    def conclude(self):
        print(self.id(), dict(self.counts), flush=True)
        if self.failures:
            self.fail("\n".join(f"{len(labels)} times, as at {labels[:3]}: {failure}"
                                for failure, labels in self.failures.items()))
