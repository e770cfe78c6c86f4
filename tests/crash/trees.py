"""A folder's whole content as a value: each relative path with its bytes, or None for a folder."""
import os
from pathlib import Path


def read_tree(root):
    return {str(path.relative_to(root)): None if path.is_dir() else path.read_bytes()
            for path in root.rglob("*")}


def put_tree(root, tree):
    """Leaves alone what is right already, so that those files keep their inodes and times."""
    tree = {**{str(folder): None for name in tree for folder in Path(name).parents[:-1]}, **tree}
    held = read_tree(root)
    for name in sorted(held, reverse=True):
        if name not in tree or tree[name] != held[name]:
            (os.rmdir if held.pop(name) is None else os.unlink)(root / name)
    for name in sorted(tree.keys() - held.keys()):
        if tree[name] is None:
            (root / name).mkdir()
        else:
            (root / name).write_bytes(tree[name])


def files_under(tree, prefix):
    return {name: data for name, data in tree.items()
            if data is not None and name.startswith(prefix)}


def differences(one, other):
    return sorted(name for name in one.keys() | other.keys() if one.get(name) != other.get(name))
