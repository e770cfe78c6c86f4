// A folder, as a grid of thumbnails.
import { counted, fileName } from "./format.js";
import { get } from "./server.js";
import { thumbnail } from "./thumbnail.js";
import { compiledSize, el, empty, href, pager } from "./widgets.js";

/** @param {string} to @param {string} path @param {Node} picture @param {Child} detail */
function card(to, path, picture, detail) {
  return el("a", { id: `card:${path}`, className: "card", href: to, title: path },
    picture, el("span", "name", fileName(path)), el("span", "dim", detail));
}

/** @param {HTMLElement} grid @param {KeyboardEvent} event */
function moveFocus(grid, event) {
  const cards = /** @type {HTMLElement[]} */ ([...grid.children]);
  const at = cards.findIndex((each) => each === event.target);
  const across = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const to = new Map([["ArrowLeft", at - 1], ["ArrowRight", at + 1], ["ArrowUp", at - across],
    ["ArrowDown", at + across], ["Home", 0], ["End", cards.length - 1]]).get(event.key);
  if (to === undefined || event.altKey) return;
  event.preventDefault();
  cards[to]?.focus();
}

/** @type {View<Folder>} */
export const folders = {
  follows: ["live", "whole-build"],
  load: ({ path, skip }) => get("/api/folder", { path, skip }),
  draw({ total, folders: inner, assets }, query) {
    const names = query.path ? query.path.split("/") : [];
    const crumbs = el("div", "crumbs", el("a", { href: "#folders" }, "Assets"), ...names.map((name, i) =>
      el("a", { href: href("folders", { path: names.slice(0, i + 1).join("/") }) }, name)));
    if (total === 0) return [crumbs, empty("There are no assets here")];
    const grid = el("div", "cards",
      ...inner.map(({ path, files }) =>
        card(href("folders", { path }), path, el("span", "folder"), counted(files, "file"))),
      ...assets.map((asset) =>
        card(href("asset", { path: asset.path }), asset.path, thumbnail(asset), compiledSize(asset))));
    grid.onkeydown = (event) => moveFocus(grid, event);
    return [crumbs, grid, pager("folders", query, total)];
  },
};
