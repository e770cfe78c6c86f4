"""Shipping costs in proportion to the edit, and no shape of project makes it quadratic."""
import json
import random
import struct
import subprocess
import unittest
from collections import namedtuple

from programs import BIN, ENVIRONMENT
from studio import LATER, SHIPPING, Studio

Work = namedtuple("Work", "database_bytes compressed_bytes copied_bytes searches report")
AUDIT = ("package", "audit", *SHIPPING)
BUNDLE = ("--bundle", *SHIPPING)
BUILD = ("--compile", "all", "--environment", "shipping")


class Counted(Studio):

    def work(self, *words):
        counts = self.top / "counts"
        counts.write_bytes(bytes(32))
        done = subprocess.run(
            [BIN / "databuild", *words, "--json"], cwd=self.game, capture_output=True, text=True,
            env=ENVIRONMENT | {
                "LD_PRELOAD": str(BIN.parent / "tests/libwork_counter.so"),
                "WORK_COUNTS": str(counts)})
        self.assertEqual(done.returncode, 0, done.stderr)
        return Work(*struct.unpack("4Q", counts.read_bytes()), json.loads(done.stdout))


class Edits(Counted):

    def package(self, **terms):
        self.add({"all.package.json": {"roots": ["/game/**"], **terms}, "next/boss.txt": "Umbra",
                  "next.package.json": {"roots": ["/next/**"], "ships": LATER,
                                        "secrets": ["Umbra"]}})
        if "key" in terms:
            self.must("package", "keygen", terms["key"])

    def items(self, count):
        self.add({f"game/{n // 50}/{n}.item.json": {"name": f"Item {n}"} for n in range(count)})

    def test_three_bytes_of_a_large_file_compress_one_piece(self):
        for terms in ({}, {"key": "all"}):
            self.start_again()
            self.package(**terms)
            films = {f"game/{n}.dat": random.Random(n).randbytes(2 << 20) for n in range(3)}
            self.add(films)
            self.assertGreater(self.work(*BUNDLE).compressed_bytes, 6 << 20)
            film = films["game/1.dat"]
            for edit in ({"game/1.dat": film[:1 << 20] + b"abc" + film[1 << 20:]},
                         {"game/new.txt": "a new asset, so that the bundle is planned again"}):
                self.add(edit)
                self.assertIn(self.work(*BUNDLE).compressed_bytes, range(1, 100_000))

    def test_an_edit_reads_little_of_the_graph(self):
        for terms in ({}, {"key": "all"}, None):
            self.start_again()
            if terms is None:
                self.add({"boss.hero.json": {"name": "Umbra", "ships": LATER}})
            else:
                self.package(**terms)
            self.items(3000)
            self.must(*BUILD)
            whole = self.work(*BUNDLE)
            for name in ("A much longer name than it had", "Short", "Item 7"):
                self.add({"game/0/7.item.json": {"name": name}})
                edited = self.work(*BUNDLE)
                self.assertLess(edited.database_bytes, whole.database_bytes / 4)
                self.assertIn(edited.compressed_bytes, range(1, 25_000))

    def test_a_budget_is_measured_again_only_when_it_may_be_passed(self):
        self.package(roots=["/**/game/**/*.txt"])
        self.add({f"game/{n // 50}/{n}.txt": f"{n:04}" for n in range(3000)})
        self.configure('[[budget]]\nmax = "12KiB"\n')
        self.must(*BUILD)
        self.add({"game/new.txt": ""})
        whole = self.work(*BUILD)
        for name in ("game/0/1.txt", "game/0/2.txt"):
            self.add({name: "x" * 100})
            self.assertLess(self.work(*BUILD).searches, whole.searches / 2)
        self.add({"game/0/3.txt": "x" * 101})
        self.assertIn("has 12289 bytes", self.refused(*BUILD))

    def test_the_gate_searches_what_has_changed(self):
        self.package()
        self.items(100)

        def searched(*flags):
            report = self.work("package", "audit", "--date", *(flags or ["2087-01-01"])).report
            return report["scanned"], report["unchanged"]

        self.assertEqual(searched(), (101, 0))
        self.assertEqual(searched(), (0, 101))
        self.add({"game/0/7.item.json": {"name": "Seven"}})
        self.assertEqual(searched(), (1, 100))
        self.add({"game/new.txt": "new"})
        self.assertEqual(searched(), (1, 101))
        self.add({"next/boss.item.json": {"codename": "Penumbra"}})
        self.assertEqual(searched(), (103, 0), "another word")
        self.configure('[audit]\nallow = ["Umbra Street"]\n')
        self.assertEqual(searched(), (103, 0), "another phrase")
        self.must("package", "keygen", "spare")
        self.assertEqual(searched(), (103, 0), "another key")
        self.assertEqual(searched("2087-01-02"), (103, 0), "another date")


class Shapes(Counted):

    def assert_linear(self, write, words, counters, size):
        """Four times the size may take six times the work, where a square would take sixteen."""
        works = []
        for each in (size // 4, size):
            self.start_again()
            self.add({"base.package.json": {"roots": ["/menu.txt"]}, "menu.txt": "Play"})
            write(each)
            first = self.work(*BUILD)
            works.append(first if words is None else self.work(*words))
        for counter in counters:
            small, large = (getattr(work, counter) for work in works)
            self.assertIn(large, range(1, 6 * small), counter)

    def guard(self, roots, **more):
        self.add({"next.package.json": {"roots": roots, "ships": LATER, **more}})

    def test_listed_roots(self):
        def write(size):
            self.add({f"next/{n}.txt": str(n) for n in range(size)})
            self.guard([f"/next/{n}.txt" for n in range(0, size, 10)])

        for words in (None, AUDIT):
            self.assert_linear(write, words, ["database_bytes", "searches"], 2000)

    def test_roots_that_start_with_a_wildcard(self):
        for root in ("/**/h{}/*", "/**/*_{}_0.txt", "/art/*/f_{}_*.{{txt,png}}"):
            def write(size):
                self.add({f"art/h{n}/f_{n}_{m}.txt": f"{n} {m}"
                          for n in range(size) for m in range(5)})
                self.guard([root.format(n) for n in range(size)])

            for words in (BUILD, AUDIT):
                with self.subTest(root=root, words=words):
                    self.assert_linear(write, words, ["database_bytes", "searches"], 400)

    def test_roots_that_are_feeders(self):
        def write(size):
            self.add({f"art/h{n}/{n}.bin": str(n) for n in range(size)})
            self.guard([f"/**/h{n}/*" for n in range(size)])

        self.assert_linear(write, None, ["searches"], 800)

    def test_a_guarded_chain_of_bases(self):
        def write(size):
            names = [f"{'long_' * 30}{n}.note.json" for n in range(size)]
            self.add({names[0]: {"text": "first"}})
            self.add({name: {"$base": base} for base, name in zip(names, names[1:])})
            self.guard([names[0]])

        self.assert_linear(write, AUDIT, ["copied_bytes"], 2000)


if __name__ == "__main__":
    unittest.main()
