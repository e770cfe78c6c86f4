"""Counts the calls that call_counter.cpp sees, in the programs that a test starts."""
import struct
import tempfile
import unittest
from collections import namedtuple
from pathlib import Path
from unittest import mock

from programs import BIN, ENVIRONMENT

Counts = namedtuple("Counts", "comparisons blocks listed")
LAYOUT = struct.Struct("3Q")
LIBRARIES = BIN.parent / "tests"


class CountingTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.counts = self.folder / "counts"
        self.counts.write_bytes(bytes(LAYOUT.size))
        self.enterContext(mock.patch.dict(
            ENVIRONMENT, CALL_COUNTS=str(self.counts),
            LD_PRELOAD=str(LIBRARIES / "libcall_counter.so")))

    def count(self, work):
        before = LAYOUT.unpack(self.counts.read_bytes())
        work()
        return Counts(*(b - a for a, b in zip(before, LAYOUT.unpack(self.counts.read_bytes()))))

    def assert_linear(self, work_at, size):
        """Four times the size is sixteen times the work where that is quadratic."""
        small, large = work_at(size), work_at(4 * size)
        self.assertGreater(large, small)
        self.assertLess(large, 6 * small)
