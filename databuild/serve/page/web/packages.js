// The treemap.
import { bytes, colour, counted, fileName, number } from "./format.js";
import { get } from "./server.js";
import { squarify } from "./squarify.js";
import { followArrow, hasRoomForHeading, tileElement } from "./tiles.js";
import { assetLink, el, empty, fill, href, swatched } from "./widgets.js";

/** @typedef {import("./squarify.js").Box} Box */
/** @typedef {{by: string, package?: string, type?: string, at?: string, skip?: string}} Place */

export const NO_PACKAGE = "In no package";
const TITLE_HEIGHT = 25;

/** @param {Tile} tile @param {Place} place @returns {Place} */
function inside({ kind, key }, place) {
  if (kind === "package") return { by: place.by, package: key };
  return { ...place, skip: undefined, [kind === "type" ? "type" : "at"]: key };
}

/** @param {number} failed */
export function failedBadge(failed) {
  return failed > 0 && el("span", "badge error", `${number(failed)} failed`);
}

/** From the longest. A failure is the last thing to be left out. @param {SizeSum} sum */
function detailsOf(sum, isAsset = false) {
  const size = bytes(sum.bytes);
  if (isAsset) {
    return !sum.failed ? [size] : [sum.bytes ? `failed · last ${size}` : "failed · no size yet", "failed"];
  }
  const whole = `${size} · ${counted(sum.assets, "asset")}`;
  const failed = `${number(sum.failed)} failed`;
  return sum.failed ? [`${whole} · ${failed}`, `${size} · ${failed}`, failed] : [whole, size];
}

/** @param {Tile} tile @param {Place} place */
function labelOf(tile, place) {
  const isAsset = tile.kind === "asset";
  return {
    name: fileName(tile.key) || NO_PACKAGE, title: tile.key || NO_PACKAGE, details: detailsOf(tile, isAsset),
    to: isAsset ? href("asset", { path: tile.opens ?? tile.key }) : href("packages", inside(tile, place)),
  };
}

/** @param {Tiles} level @param {Place} place @param {Box} whole @returns {HTMLElement[]} */
function blocks({ tiles = [], rest }, place, whole) {
  // However small a package or a failure is, it must be wide enough to click.
  const weights = tiles.map((tile) =>
    Math.max(tile.bytes, tile.kind === "package" || tile.failed ? tiles[0].bytes / 80 : 0, 1));
  // The rest of a million would leave no room for the largest, so it takes a fifth at most.
  if (rest) weights.push(Math.min(Math.max(rest.bytes, 1), weights.reduce((a, b) => a + b) / 4));
  return squarify(weights, whole).flatMap((box, i) => {
    const tile = tiles[i];
    if (!tile) {
      if (!rest) return [];
      const name = `${number(rest.tiles)} more`;
      const to = href("packages", { ...place, skip: rest.skip });
      const link = tileElement(box, { name, title: name, details: detailsOf(rest), to });
      link.classList.toggle("holds-failed", rest.failed > 0);
      return [link];
    }
    const label = labelOf(tile, place);
    const isGroup = !!tile.tiles?.length && box.width >= 70 && box.height >= 64 && hasRoomForHeading(label, box.width);
    const link = tileElement(box, label, isGroup);
    link.style.setProperty("--tint", colour(tile.type, 38 - (i % 3) * 2));
    if (tile.failed) link.classList.add(tile.kind === "asset" ? "failed" : "holds-failed");
    const inner = !isGroup ? [] : blocks(tile, inside(tile, place), {
      x: box.x + 4, y: box.y + TITLE_HEIGHT, width: box.width - 10, height: box.height - TITLE_HEIGHT - 6,
    });
    // There are hundreds, and the keyboard reaches them by going inside.
    for (const nested of inner) nested.tabIndex = -1;
    return [link, ...inner];
  });
}

/** @param {Treemap} level */
function failuresOf({ failures, total_failures }) {
  const more = total_failures - failures.length;
  return total_failures > 0 && el("div", "bar failures",
    el("span", "", "Failed, and counted as last built:"), ...failures.map((path) => assetLink(path)),
    more > 0 && el("a", { href: "#build" }, `and ${number(more)} more`));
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

/** Its tiles are made once it has a size, and again for each new one. @param {Tiles} level @param {Place} place */
function treemap(level, place) {
  const map = el("div", { className: "treemap", onkeydown: (event) => followArrow(map, event) });
  const focusedLink = () => document.querySelector(".tile:focus-visible")?.getAttribute("href");
  let carried = focusedLink();
  resizes.disconnect();
  resizes = new ResizeObserver(() => {
    const focused = focusedLink() ?? carried;
    const tiles = blocks(level, place, { x: 0, y: 0, width: map.clientWidth, height: map.clientHeight });
    fill(map, tiles);
    if (focused) (tiles.find((tile) => tile.getAttribute("href") === focused) ?? tiles[0]).focus({ preventScroll: true });
    carried = undefined;
  });
  resizes.observe(map);
  return map;
}

/** @type {View<Treemap>} */
export const packages = {
  follows: ["whole-build"],
  load: (query) => get("/api/treemap", { by: "size", ...query }),
  draw(level, query) {
    /** @type {Place} */
    const place = { by: "size", ...query };
    const tiles = level.tiles ?? [];
    const all = level.rest ? [...tiles, level.rest] : tiles;
    const total = bytes(all.reduce((sum, tile) => sum + tile.bytes, 0));
    const assets = counted(all.reduce((sum, tile) => sum + tile.assets, 0), "asset");
    const types = new Set(tiles.flatMap((tile) => [tile, ...tile.tiles ?? []])
      .filter((tile) => tile.assets > 0).map((tile) => tile.type));
    const modes = ["size", "type", "reference"].map((by) => el("a", {
      id: `by-${by}`, href: href("packages", { by, package: place.package }), ariaCurrent: by === place.by ? "true" : null,
    }, `By ${by}`));
    return [
      el("div", "bar", crumbs(place),
        // Packages share assets, so their sum would mislead.
        place.package !== undefined && el("span", "dim", `${total} · ${assets}`),
        place.package !== undefined && failedBadge(all.reduce((sum, tile) => sum + tile.failed, 0)),
        place.package !== undefined && el("a", { href: href("trends", { package: place.package }) }, "Its trend"),
        place.by === "reference" && place.at && assetLink(place.at, "Open the asset"),
        el("div", "switch end", ...modes)),
      failuresOf(level),
      tiles.length ? treemap(level, place) : empty("There is nothing here"),
      el("div", "bar legend", ...[...types].sort().map((type) => swatched(type))),
    ];
  },
};
