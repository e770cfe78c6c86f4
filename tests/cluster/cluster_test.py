"""The same stories against each engine's stand-in, Bazel's reference worker and our own."""
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import engine_rules
from engine_rules import MIB
from farm_project import FarmProject, codes, hash_of, noise, prose
from programs import CHECKOUT, must, write_files
from reapi import response_in
from relays import Link, Relay
from studio import png

ZSTD_FRAME = b"\x28\xb5\x2f\xfd"
WITH_ENGINE = CHECKOUT.parent / "shared/tools/with-engine"


class Stories:
    """Mixed into a FarmProject that has a server."""
    compresses = False

    def test_textures_and_shaders_are_distributed(self):
        self.add({f"{seed}.png": png(seed) for seed in range(4)} | {
            "fog.glsl": "const float kFog = 0.5;\n",
            "water.frag": '#version 450\n#include "fog.glsl"\n'
                          "layout(location = 0) out vec4 c;\nvoid main() { c = vec4(kFog); }\n"})
        report = self.distribute()
        self.assert_quiet(report)
        self.assertGreater(report["distributed"], 0)

    def test_a_job_larger_than_a_message_with_a_timeout_past_the_limit(self):
        self.add({"a.bake": noise(0, 5 * MIB)})
        self.configure("build", timeout=9000)
        self.assert_the_farm_does_the_job()

    def test_a_publish_is_pulled_and_fetched_with_more_than_a_batch_holds(self):
        self.add({f"small/{seed}.dat": noise(seed, 50_000) for seed in range(100)} | {
            "edge.dat": noise(-1, MIB), "large.dat": noise(-2, 5 * MIB), "empty.dat": "",
            "twin.dat": noise(0, 50_000), "a.png": png(0)})
        published = self.publish()
        pulled = self.invoke("--compiledpull", "--compile", "all")
        self.assertEqual((pulled["compiled"], pulled["pulled"]), (0, published["published"]))
        self.assertLess(pulled["remote"]["downloaded_bytes"], 50_000)
        self.assert_fetches_everything()
        self.assertLess(self.publish()["remote"]["uploaded_bytes"], 50_000)

    def test_streams_are_compressed_where_that_is_offered(self):
        self.add({"large.dat": prose(0, 2 * MIB)})
        link = self.put_between(Link())
        for step in self.publish, self.assert_fetches_everything:
            link.passed = 0
            step()
            self.assertEqual(link.passed < 1.5 * MIB, self.compresses, link.passed)

    def test_an_action_evicted_before_it_runs_is_uploaded_again(self):
        def meddle(call):
            if (call.name, call.number) == ("Execute", 1):
                evicted.append(self.evict())
            return call.forward()
        evicted = []
        # Its hash starts with "ac", so its folder has the name of a server's action cache.
        self.add({"a.bake": "a67"})
        self.put_between(Relay(meddle))
        self.assert_the_farm_does_the_job()
        self.assertGreaterEqual(evicted[0], 5)

    def test_an_input_evicted_between_batches_is_uploaded_again(self):
        def meddle(call):
            if call.name == "Execute" and (self.top / "ran-there").read_text() and not evicted:
                evicted.append(self.evict(lambda data: data == b"the table"))
            return call.forward()
        evicted = []
        self.tool += 'inputs = ["/table.dat"]\n'
        self.configure(jobs=1)
        self.add({f"{number}.bake": str(number) for number in range(4)} |
                 {"table.dat": "the table"})
        self.put_between(Relay(meddle))
        self.assert_quiet(self.distribute(awaited=2))
        self.assertEqual(evicted, [1])
        self.assertIn(hash_of(b"the table"), self.stored())

    def test_an_evicted_output_is_built_again(self):
        def meddle(call):
            for reply in call.forward():
                outputs = response_in(reply).result.output_files if call.name == "Execute" else []
                for file in outputs:
                    if file.path == name and not evicted:
                        evicted.append(self.evict(lambda data: hash_of(data) == file.digest.hash))
                yield reply
        self.add({"a.bake": "a"})
        self.put_between(Relay(meddle))
        for name in "output-0", "results":
            evicted = []
            self.assertLessEqual(set(codes(self.distribute(awaited=1))), {"farm-job", "farm-slow"})
            self.assertEqual(evicted, [1])

    def test_evicted_blobs_are_compiled_again_and_a_publish_restores_them(self):
        files = {"small.dat": b"small", "large.dat": noise(0, 2 * MIB)}
        self.add(files | {"kept.dat": "kept"})
        self.publish()
        self.assertEqual(self.evict(lambda data: data in files.values()), 2)
        report = self.fetch()
        self.assertEqual((report["compiled"], report["diagnostics"]), (2, []))
        self.publish()
        self.assert_fetches_everything()

    def test_an_evicted_shard_or_root_is_a_miss_and_a_publish_restores_it(self):
        self.add({f"{number}.dat": str(number) for number in range(300)})
        total = self.publish()["published"]
        shards = sorted(path for path in self.stored().values()
                        if path.read_bytes().startswith(ZSTD_FRAME))
        self.assertGreater(len(shards), 1)
        shards[0].unlink()
        report = self.invoke("--compiledpull", "--compile", "all")
        self.assertEqual(report["diagnostics"], [])
        self.assertTrue(0 < report["compiled"] < total, report["compiled"])
        self.assertEqual(self.evict(lambda data: data.startswith(b"DBINDEX")), 1)
        report = self.invoke("--compiledpull", "--compile", "all")
        self.assertEqual((report["compiled"], report["diagnostics"]), (total, []))
        self.publish()
        self.assertEqual(self.invoke("--compiledpull", "--compile", "all")["compiled"], 0)


class OtherServersStories(Stories):
    def test_nothing_can_be_reserved(self):
        self.add({"a.dat": "a"})
        report = self.invoke("--compile", "all", "--publish", "--reserve", "1.0", status=1)
        self.assertIn("publish-failed", codes(report))

    def test_status(self):
        self.assertIn("serving; another engine", must(self.game, "farm", "status", *self.remote()))


class EngineStories(OtherServersStories):
    engine: engine_rules.Engine

    def setUp(self):
        super().setUp()
        self.start_stand_in(self.engine)
        self.compresses = self.engine.zstd_streams

    def tearDown(self):
        for name, path in self.stored().items():
            self.assertEqual(hash_of(path.read_bytes()), name)
        # An engine may take the next upload with a UUID for the rest of the last.
        self.assertEqual([blobs for blobs in self.stand_in.uploads.values() if len(blobs) > 1], [])

    def assert_no_workers(self):
        self.add({"a.bake": "a"})
        report = self.distribute()
        self.assertEqual((report["distributed"], codes(report)), (0, ["farm-no-workers"]))

    def test_no_worker_has_the_platform(self):
        self.configure("remote.properties", ISA="riscv64")
        self.assert_no_workers()

    def test_a_limit_is_learned_once(self):
        self.add({f"{number}.bake": str(number) for number in range(5)})
        self.configure("build", timeout=9000)
        self.configure(jobs=1)
        self.assert_quiet(self.distribute(awaited=3))
        allowed = [seconds <= (self.engine.timeout_limit or 9000)
                   for seconds in self.stand_in.execution.timeouts]
        self.assertEqual(allowed, sorted(allowed))
        self.assertGreater(allowed.count(True), 1)

    def test_a_store_smaller_than_the_build(self):
        self.add({f"{seed}.dat": noise(seed, 50_000) for seed in range(20)})
        self.stand_in.store.capacity = 500_000
        self.publish()
        self.assertIn(self.fetch()["compiled"], range(10, 20))

    def test_a_warning_quotes_what_the_worker_said(self):
        self.add({"a.bake": "a"})
        write_files(self.top, {"farm-bin/databuild-worker":
                               f"#!/bin/sh\necho >> '{self.top}/ran-there'\n"
                               "echo 'no room on /worker' >&2\nexit 3\n"})
        [warning] = self.distribute(awaited=1)["diagnostics"]
        self.assertEqual(warning["code"], "farm-job")
        self.assertIn("no room on /worker", str(warning))


class NativeLink(EngineStories, FarmProject):
    engine = engine_rules.NATIVELINK

    def test_an_instance_that_is_not_configured(self):
        self.add({"a.dat": "a"})
        self.instance = "other"
        self.configure(timeout=1)
        report = self.invoke("--compile", "all", "--publish", status=1)
        self.assertIn("not configured for 'other'", str(report["diagnostics"]))


class Buildbarn(EngineStories, FarmProject):
    engine = engine_rules.BUILDBARN

    def test_no_workers_is_told_from_an_outage_while_the_scheduler_starts(self):
        self.start_stand_in(engine_rules.BUILDBARN_JUST_STARTED)
        self.instance = "other"
        self.assert_no_workers()


class Buildfarm(EngineStories, FarmProject):
    engine = engine_rules.BUILDFARM

    def test_no_queue_has_the_platform(self):
        self.start_stand_in(engine_rules.BUILDFARM_WITH_STRICT_QUEUES)
        self.configure("remote.properties", ISA="riscv64")
        self.assert_no_workers()


class BuildGrid(EngineStories, FarmProject):
    engine = engine_rules.BUILDGRID

    def test_a_property_that_is_not_registered(self):
        self.configure("remote.properties", pool="art")
        self.assert_no_workers()


class OurWorker(Stories, FarmProject):
    compresses = True

    def setUp(self):
        super().setUp()
        self.start_worker()

    def test_it_keeps_a_build_that_is_reserved_beside_an_engine(self):
        self.add({"a.dat": "a", "large.dat": prose(0, 2 * MIB)})
        worker = self.url
        self.start_stand_in(engine_rules.BUILDFARM)
        self.invoke("--compile", "all", "--publish", "--reserve", "1.0", "--remote", worker)
        self.url = worker
        self.assertEqual(self.invoke("fetch", "--remote-branch", "reserved:1.0")["compiled"], 0)
        self.assert_has_every_byte()


@unittest.skipUnless("REMOTE_ENGINE" in os.environ, "it needs ../shared, and root")
class ReferenceWorker(OtherServersStories, FarmProject):
    def setUp(self):
        super().setUp()
        self.url = os.environ["REMOTE_ENGINE"]
        [store] = Path(tempfile.gettempdir()).glob("tmp.*/cas")
        self.blobs = store / "cas"
        self.evict()


def can_start_reference_worker():
    return ("REMOTE_ENGINE" not in os.environ and WITH_ENGINE.exists() and
            subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode == 0)


if __name__ == "__main__":
    if "ReferenceWorker" in str(sys.argv) and can_start_reference_worker():
        # It cannot listen on loopback alone, so it and the stories get a network of their own.
        with tempfile.TemporaryDirectory() as scratch:
            sys.exit(subprocess.run([WITH_ENGINE, sys.executable, "-B", *sys.argv],
                                    env=os.environ | {"TMPDIR": scratch}).returncode)
    unittest.main()
