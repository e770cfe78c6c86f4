"""The commands that get interrupted, and what must be true afterwards."""
import json
import re
from dataclasses import dataclass

from crash_project import BUILD, STATE, Project, committed_keys, sources, sources_in
from trees import differences, files_under

BUNDLE = [*BUILD, "--bundle"]
NAMES = ["cold", "incremental", "branch", "bundle", "amend", "clean", "repair", "mv"]


def _bundles(tree):
    return {name: data for name, data in files_under(tree, STATE + "bundles/").items()
            if "/.databuild-stage" not in name}


def _guids(project):
    listed = project.run(["manifest", "list"]).stdout.splitlines()
    return sorted(json.loads(line)["guid"] for line in listed)


@dataclass
class CleanBuild:
    """What some sources give with no state and no fault."""
    sources: dict
    manifests: dict
    keys: set
    bundles: dict
    guids: list

    @staticmethod
    def of(project, tree, words):
        project.put(sources_in(tree))
        report = project.succeed(words)
        built = project.read()
        keys = committed_keys(built)
        assert len(keys) == report["compiled"] > 0, "rows no longer count the builders' runs"
        return CleanBuild(sources_in(built), report["manifests"], keys, _bundles(built),
                          _guids(project))


class Scenario:
    def __init__(self, name, folder):
        self.name = name
        self.project = project = Project(folder / name)
        self._next = BUNDLE if name in ("bundle", "amend") else BUILD
        self._lost_blobs = 0
        project.put(sources(1))
        self.words = getattr(self, "_prepare_" + name)()
        self.start = project.read()
        self._keys_at_start = committed_keys(self.start)
        project.succeed(self.words)
        end = project.read()
        self._after = CleanBuild.of(project, end, self._next)
        self._before = CleanBuild.of(project, self.start, BUILD) if name == "mv" else self._after
        assert self._before.guids == self._after.guids, "a move changed a GUID"

    def _prepare_cold(self):
        return BUILD

    def _prepare_incremental(self):
        self.project.succeed(self._next)
        self.project.edit(2)
        return self._next

    _prepare_bundle = _prepare_incremental

    def _prepare_amend(self):
        """Only an asset's bytes change, so the bundles are not planned again."""
        self.project.succeed(BUNDLE)
        (self.project.root / "assets/movie.dat").write_bytes(sources(2)["assets/movie.dat"])
        return BUNDLE

    def _prepare_branch(self):
        """A new branch starts from a copy of another's database."""
        words = self._prepare_incremental()
        (self.project.root / ".git").mkdir()
        (self.project.root / ".git/HEAD").write_text("ref: refs/heads/topic\n")
        return words

    def _prepare_clean(self):
        self.project.succeed(self._prepare_incremental())
        return ["clean", "--max-size", "1KiB"]

    def _prepare_repair(self):
        self.project.succeed(BUILD)
        cache = self.project.root / STATE / "cache"
        pack = cache / "packs/000001.pack"
        pack.write_bytes(pack.read_bytes().replace(b"in every edition", b"in EVERY edition"))
        (cache / "branchless.db").write_bytes(b"not a database" * 100)
        self._lost_blobs = 1
        return ["verify", "--repair"]

    def _prepare_mv(self):
        self.project.succeed(BUILD)
        return ["mv", "art/icon.png", "ui/icons/sword.png"]

    def reset(self):
        self.project.put(self.start)

    def check_exit(self, done):
        """For a command that met an error, and lived."""
        if done.returncode != 0:
            assert done.returncode in (1, 2), f"exit status {done.returncode}: {done.stderr}"
            assert re.search(r"error.*(Input/output|No space|disk I/O|disk is full|unable to open)",
                             done.stderr), f"the error does not name its cause: {done.stderr}"
        elif self.words == self._next:
            assert json.loads(done.stdout)["manifests"] == self._after.manifests, "wrong manifest"

    def check_manifests(self, manifests):
        assert manifests in (self._before.manifests, self._after.manifests), "half of the change"

    def check_recovery(self, succeeded, committed=None):
        """`committed` has the keys whose transactions had ended, by default all that are there."""
        project = self.project
        left = project.read()
        # Where folders cannot be exchanged, the next run finishes the renames of a journal.
        renaming = any(re.search(r"/\.databuild-stage[^/]*/journal$", name) for name in left)
        if self._next == BUNDLE and not renaming:
            allowed = [self._after.bundles] + ([] if succeeded else [_bundles(self.start)])
            assert _bundles(left) in allowed, "the bundles are neither the old set nor the new"
        if self.name == "repair" and not succeeded:
            # A build does not read the blobs that it reuses, so the damage may still be there.
            compiled = project.succeed(self.words)["compiled"]
            assert compiled <= self._lost_blobs, f"the next repair compiled {compiled}"
        report = project.succeed(self._next)
        built = project.read()

        found = sources_in(built)
        expected = self._before if found == self._before.sources and not succeeded else self._after
        assert found == expected.sources, f"wrong sources: {differences(found, expected.sources)}"
        assert report["manifests"] == expected.manifests, "the manifest is not a clean build's"
        assert _bundles(built) == expected.bundles, "the bundles are not a clean build's"

        kept = self._keys_at_start | (committed_keys(left) if committed is None else committed)
        if self.name == "repair" or (succeeded and self.words == self._next):
            kept = expected.keys
        due = len(expected.keys - kept) + (0 if succeeded else self._lost_blobs)
        assert report["compiled"] <= due, f"compiled {report['compiled']}, with only {due} to do"
        if self.name == "clean":
            self._check_cleaning_resumes()
        project.succeed(["verify"])

    def _check_cleaning_resumes(self):
        self.project.succeed(self.words)
        cache = files_under(self.project.read(), STATE + "cache/")
        assert not any(b"in edition 1" in data for data in cache.values()), "space was not freed"
        # The log must have followed the blobs that moved.
        for name in files_under(cache, STATE + "cache/branchless.db"):
            (self.project.root / name).unlink()
        assert self.project.succeed(BUILD)["compiled"] == 0, "rows.log is out of date"
