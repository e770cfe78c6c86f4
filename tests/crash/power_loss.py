"""What a disk may hold after losing power, from the syncs that faulty_disk.cpp recorded."""
SECTOR = 4096


def _inodes(folder):
    """Each file's bytes and each folder's entries, by inode."""
    entries = [(path.stat().st_ino, path.is_dir(), path.name) for path in folder.iterdir()]
    found = {folder.stat().st_ino: entries}
    for inode, is_folder, name in entries:
        found.update(_inodes(folder / name) if is_folder else {inode: (folder / name).read_bytes()})
    return found


def _tear(old, new, random):
    size = random.choice([len(old), len(new)])
    versions = [old.ljust(size, b"\0"), new + old[len(new):]]
    return b"".join(random.choice(versions)[at:at + SECTOR] for at in range(0, size, SECTOR))[:size]


class Disk:
    """Make one before the program runs. All that `root` holds then is taken as durable."""

    def __init__(self, root, record):
        self._root = root
        self._record = record
        self._before = _inodes(root)

    def only_synced(self):
        """Bytes and names both go back to their last sync."""
        return self._tree(self._synced_entries, self._synced_bytes)

    def names_without_bytes(self):
        """Every rename and removal got there, and no unsynced byte did."""
        return self._tree(_inodes(self._root).get, self._synced_bytes)

    def torn(self, random):
        """Every name got there, and a random share of the unsynced sectors and sizes."""
        now = _inodes(self._root)
        return self._tree(now.get,
                          lambda inode: _tear(self._synced_bytes(inode), now[inode], random))

    def _synced_bytes(self, inode):
        path = self._record / str(inode)
        return path.read_bytes() if path.exists() else self._before.get(inode, b"")

    def _synced_entries(self, inode):
        path = self._record / str(inode)
        if not path.exists():
            return self._before.get(inode, [])
        lines = (line.split(" ", 2) for line in path.read_text().splitlines())
        return [(int(number), kind == "folder", name) for number, kind, name in lines]

    def _tree(self, entries_of, bytes_of):
        tree = {}

        def walk(folder, prefix):
            for inode, is_folder, name in entries_of(folder):
                tree[prefix + name] = None if is_folder else bytes_of(inode)
                if is_folder:
                    walk(inode, f"{prefix}{name}/")

        walk(self._root.stat().st_ino, "")
        return tree
