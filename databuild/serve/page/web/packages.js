// The treemap.
import { bytes, colour, counted, fileName, number } from "./format.js";
import { get } from "./server.js";
import { squarify } from "./squarify.js";
import { assetLink, el, empty, fill, href, swatched } from "./widgets.js";

/** @typedef {import("./squarify.js").Box} Box */
/** @typedef {{by: string, package?: string, type?: string, at?: string, skip?: string}} Place */

const NO_PACKAGE = "In no package";
const TITLE_HEIGHT = 25;

/** @param {Tile} tile @param {Place} place @returns {Place} */
function inside({ kind, key }, place) {
  if (kind === "package") return { by: place.by, package: key };
  return { ...place, skip: undefined, [kind === "type" ? "type" : "at"]: key };
}

/** @param {Box} box @param {string} to @param {string} name @param {string} detail */
function block(box, to, name, detail, title = name) {
  const link = el("a", { className: "tile", href: to, title: `${title}\n${detail}` },
    box.width > 44 && box.height > 22 && el("span", "", name),
    box.width > 64 && box.height > 38 && el("span", "", box.width > 230 ? detail : detail.split(" · ")[0]));
  const gap = Math.min(2, box.width / 3, box.height / 3);
  Object.assign(link.style, {
    left: `${box.x}px`, top: `${box.y}px`, width: `${box.width - gap}px`, height: `${box.height - gap}px`,
  });
  return link;
}

/** @param {Tiles} level @param {Place} place @param {Box} whole @returns {HTMLElement[]} */
function blocks({ tiles = [], rest }, place, whole) {
  // However small a package is, it must be wide enough to click.
  const least = tiles[0]?.kind === "package" ? tiles[0].bytes / 80 : 0;
  const weights = tiles.map((tile) => Math.max(tile.bytes, least, 1));
  // The rest of a million would leave no room for the largest, so it takes a fifth at most.
  if (rest) weights.push(Math.min(Math.max(rest.bytes, 1), weights.reduce((a, b) => a + b) / 4));
  return squarify(weights, whole).flatMap((box, i) => {
    const tile = tiles[i];
    if (!tile) {
      return rest ? [block(box, href("packages", { ...place, skip: rest.skip }),
        `${number(rest.tiles)} more`, bytes(rest.bytes))] : [];
    }
    const isAsset = tile.kind === "asset";
    const link = block(box, isAsset ? href("asset", { path: tile.key }) : href("packages", inside(tile, place)),
      fileName(tile.key) || NO_PACKAGE,
      bytes(tile.bytes) + (isAsset ? "" : ` · ${counted(tile.assets, "asset")}`), tile.key || NO_PACKAGE);
    link.style.setProperty("--tint", colour(tile.type, 38 - (i % 3) * 2));
    if (!tile.tiles?.length || box.width < 70 || box.height < 64) return [link];
    link.classList.add("group");
    return [link, ...blocks(tile, inside(tile, place), {
      x: box.x + 4, y: box.y + TITLE_HEIGHT, width: box.width - 8, height: box.height - TITLE_HEIGHT - 4,
    })];
  });
}

/** @param {Place} place */
function crumbs({ by, package: name, type, at, skip }) {
  /** @type {[string, Query][]} */
  const steps = [["All packages", { by }]];
  if (name !== undefined) steps.push([name || NO_PACKAGE, { by, package: name }]);
  if (type) steps.push([type, { by, package: name, type }]);
  const segments = !at ? [] : by === "reference" ? [at] : at.split("/");
  segments.forEach((segment, i) =>
    steps.push([segment, { by, package: name, type, at: segments.slice(0, i + 1).join("/") }]));
  if (skip) steps.push([`after the largest ${skip}`, { by, package: name, type, at, skip }]);
  return el("div", "crumbs", ...steps.map(([text, to]) => el("a", { href: href("packages", to) }, text)));
}

let resizes = new ResizeObserver(() => {});

/** @type {View<Tiles>} */
export const packages = {
  follows: ["whole-build"],
  load: (query) => get("/api/treemap", { by: "size", ...query }),
  draw(level, query) {
    /** @type {Place} */
    const place = { by: "size", ...query };
    const tiles = level.tiles ?? [];
    const map = el("div", "treemap");
    resizes.disconnect();
    resizes = new ResizeObserver(() =>
      fill(map, blocks(level, place, { x: 0, y: 0, width: map.clientWidth, height: map.clientHeight })));
    resizes.observe(map);
    const all = level.rest ? [...tiles, level.rest] : tiles;
    const total = bytes(all.reduce((sum, tile) => sum + tile.bytes, 0));
    const assets = counted(all.reduce((sum, tile) => sum + tile.assets, 0), "asset");
    const types = new Set(tiles.flatMap((tile) => [tile, ...tile.tiles ?? []]).map((tile) => tile.type));
    const modes = ["size", "type", "reference"].map((by) => el("a", {
      href: href("packages", { by, package: place.package }), ariaCurrent: by === place.by ? "true" : null,
    }, `By ${by}`));
    return [
      el("div", "bar", crumbs(place),
        // Packages share assets, so their sum would mislead.
        place.package !== undefined && el("span", "dim", `${total} · ${assets}`),
        place.by === "reference" && place.at && assetLink(place.at, "Open the asset"),
        el("div", "switch end", ...modes)),
      tiles.length ? map : empty("There is nothing here"),
      el("div", "bar legend", ...[...types].sort().map((type) => swatched(type))),
    ];
  },
};
