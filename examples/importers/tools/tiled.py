"""Turns a Tiled map into a Level, a strip of the tiles that it uses, and a minimap.

It takes finite maps with CSV layers, and tilesets that are one image with tiles of the map's size.
An object's file property `model` places a Model.
"""
import json
import sys
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from PIL import Image  # type: ignore[import]

from jobs import serve

# The top bits of a cell's number flip its tile.
FLIPS = ((1 << 29, Image.Transpose.TRANSPOSE), (1 << 31, Image.Transpose.FLIP_LEFT_RIGHT),
         (1 << 30, Image.Transpose.FLIP_TOP_BOTTOM))
TILE_BITS = (1 << 28) - 1


class MapError(Exception):
    """A fault in the map, and some text of the line that has it."""


def scan(source: str, depfile: str) -> None:
    try:
        elements = list(ElementTree.parse(source).iter())
    except ElementTree.ParseError:
        elements = []  # The import says where.
    names = [each.get("source") for each in elements if each.tag in ("tileset", "image")]
    Path(depfile).write_text("".join(f"{name}\n" for name in names if name), "utf-8")


def load_tiles(tilemap: Element, size: tuple[int, int]) -> dict[int, Any]:
    """Each tile's picture, by its number in the map."""
    tiles = {}
    for used in tilemap.findall("tileset"):
        file = Path(used.get("source", "."))
        tileset = ElementTree.parse(file).getroot() if "source" in used.attrib else used
        image = tileset.find("image")
        if image is None or size != (int(tileset.attrib["tilewidth"]),
                                     int(tileset.attrib["tileheight"])):
            raise MapError("a tileset must be one image, with tiles of the map's size", "<tileset")
        sheet = Image.open(file.parent / image.attrib["source"]).convert("RGBA")
        margin, spacing = int(tileset.get("margin", 0)), int(tileset.get("spacing", 0))
        for index in range(int(tileset.attrib["tilecount"])):
            row, column = divmod(index, int(tileset.attrib["columns"]))
            x, y = margin + column * (size[0] + spacing), margin + row * (size[1] + spacing)
            tiles[int(used.attrib["firstgid"]) + index] = sheet.crop(
                (x, y, x + size[0], y + size[1]))
    return tiles


def cells_of(layer: Element) -> list[int]:
    data = layer.find("data")
    if data is None or data.get("encoding") != "csv" or len(data) > 0:
        raise MapError("save the map as finite, with the layer format CSV", "<data")
    return [int(cell) for cell in (data.text or "").split(",")]


def picture_of(cell: int, tiles: dict[int, Any]) -> Any:
    if cell & TILE_BITS not in tiles:
        raise MapError(f"no tileset has the tile {cell & TILE_BITS}", f"{cell},")
    picture = tiles[cell & TILE_BITS]
    for bit, flip in FLIPS:
        picture = picture.transpose(flip) if cell & bit else picture
    return picture


def convert(tilemap: Element, outputs: Path, scale: float) -> int:
    """Returns how many different tiles the map uses."""
    width, height = int(tilemap.attrib["width"]), int(tilemap.attrib["height"])
    size = int(tilemap.attrib["tilewidth"]), int(tilemap.attrib["tileheight"])
    tiles = load_tiles(tilemap, size)
    layers = [(layer.get("name", ""), cells_of(layer)) for layer in tilemap.iter("layer")]
    used = sorted({cell for _, cells in layers for cell in cells} - {0})

    strip = Image.new("RGBA", (size[0] * max(len(used), 1), size[1]))
    numbers, colours = {0: 0}, {0: (0, 0, 0, 0)}
    for number, cell in enumerate(used, 1):
        picture = picture_of(cell, tiles)
        strip.paste(picture, ((number - 1) * size[0], 0))
        numbers[cell] = number
        colours[cell] = picture.resize((1, 1), Image.Resampling.BOX).getpixel((0, 0))
    strip.save(outputs / "tiles.png")
    minimap = Image.new("RGBA", (width, height))
    for _, cells in layers:
        layer = Image.new("RGBA", minimap.size)
        layer.putdata([colours[cell] for cell in cells])
        minimap.alpha_composite(layer)
    minimap.save(outputs / "minimap.png")

    # Names are relative to the map, and find the other outputs first.
    (outputs / "map.level.json").write_text(json.dumps({
        "width": width, "height": height, "tiles": "tiles.png", "minimap": "minimap.png",
        "layers": [{"name": name, "cells": [numbers[cell] for cell in cells]}
                   for name, cells in layers],
        "props": [{"model": model.attrib["value"],
                   "position": [float(each.attrib["x"]) / size[0] * scale,
                                float(each.attrib["y"]) / size[1] * scale]}
                  for each in tilemap.iter("object")
                  for model in each.findall("properties/property[@name='model']")]}))
    return len(used)


def import_map(source: str, outputs: str, settings: str, report: str) -> None:
    def failure(message: str, line: int) -> dict[str, Any]:
        return {"diagnostics": [{"severity": "error", "message": message, "line": line}]}

    try:
        scale = json.loads(Path(settings).read_text())["scale"]
        outcome: dict[str, Any] = {
            "facts": {"tiles": convert(ElementTree.parse(source).getroot(), Path(outputs), scale)}}
    except ElementTree.ParseError as error:
        outcome = failure(f"this is no XML: {error}", error.position[0])
    except MapError as error:
        text = Path(source).read_text("utf-8", "replace")
        outcome = failure(error.args[0], text[:max(text.find(error.args[1]), 0)].count("\n") + 1)
    Path(report).write_text(json.dumps(outcome))


if __name__ == "__main__":
    if sys.argv[1] == "scan":
        serve(scan, sys.argv[2:])
    else:
        serve(import_map, sys.argv[2:])
