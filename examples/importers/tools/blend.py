"""Runs inside Blender, and turns a .blend into a GLB. Images must be packed into the file."""
import json
import sys
from pathlib import Path

import bpy  # type: ignore[import]

sys.path.insert(0, str(Path(__file__).parent))
from jobs import serve  # noqa: E402


def export(source: str, outputs: str, settings: str) -> None:
    chosen = json.loads(Path(settings).read_text())
    # A file's own scripts could do anything, on a worker too.
    bpy.ops.wm.open_mainfile(filepath=str(Path(source).resolve()), use_scripts=False)
    outside = [image.filepath for image in bpy.data.images
               if image.users and image.source == "FILE" and not image.packed_file]
    outside += [library.filepath for library in bpy.data.libraries if not library.packed_file]
    if outside:
        raise ValueError(f"{outside[0]} is not in the file; use File > External Data > Pack")
    bpy.ops.export_scene.gltf(filepath=str(Path(outputs, "model.glb").resolve()),
                              export_format="GLB", export_apply=chosen["apply_modifiers"])


serve(export, sys.argv[sys.argv.index("--") + 1:])
