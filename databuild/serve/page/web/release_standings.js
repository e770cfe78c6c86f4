// What is readable, encrypted and withheld in a release.
import { bytes, counted, number } from "./format.js";
import { someOf } from "./release_question.js";
import { assetLink, el, href, isTextBox, note, pager, swatched, table } from "./widgets.js";

const MEANINGS = {
  readable: "In plain bundles, for anyone to read",
  encrypted: "On players' disks, and readable with the key",
  withheld: "In no bundle",
};

/** @param {Lot} lot */
function reasonOf({ reason, detail, ships }) {
  return {
    "": "",
    date: `Until ${ships}`,
    stage: `Stage: ${detail}`,
    region: `Excluded from ${detail}`,
    audience: "For another platform, region or locale",
    unpackaged: "In no package",
    unreadable: "Its date or key cannot be read",
  }[reason];
}

/** @param {Lot} lot @param {string} date */
function termsOf(lot, date) {
  if (lot.reason) return lot.package && reasonOf(lot);
  const day = lot.ships && `${lot.ships > date ? "Due" : "Released"} ${lot.ships}`;
  return [lot.key && `Key ${lot.key}`, day].filter(Boolean).join(" · ");
}

/** @param {Query} query @param {Standing} group @param {string} [lot] */
function listing(query, group, lot) {
  return href("release", { ...query, group, lot, skip: undefined });
}

/** @param {Lot} lot @param {Standing} group @param {string} date @param {Query} query */
function lotRow(lot, group, date, query) {
  const link = el("a", {
    id: `release-lot-${encodeURIComponent(lot.id)}`, href: listing(query, group, lot.id),
    ariaCurrent: lot.id === query.lot ? "true" : null,
  }, lot.package || reasonOf(lot));
  const elsewhere = lot.elsewhere > 0 && `${number(lot.elsewhere)} more that other packages send out`;
  const lines = [termsOf(lot, date), elsewhere].map((line) => line && el("small", "dim", line));
  return [el("div", "", link, ...lines), number(lot.assets), lot.bytes ? bytes(lot.bytes) : "–"];
}

/** @param {ReleaseGroup} group @param {Standing} listed @param {string} date @param {Query} query */
function groupPanel({ name, assets, bytes: size, lots }, listed, date, query) {
  return el("section", `panel standing ${name}`,
    el("a", { id: `release-${name}`, href: listing(query, name), ariaCurrent: name === listed ? "true" : null },
      el("h2", "", name), el("b", "", counted(assets, "asset")), el("span", "dim", ` · ${bytes(size)}`), note(MEANINGS[name])),
    lots.total > 0 && table([name === "withheld" ? "Package or reason" : "Package", "#Assets", "#Size"],
      lots.rows.map((lot) => lotRow(lot, name, date, query))),
    pager("release", query, lots.total, lots.size, `${name}_skip`));
}

let searchTimer = 0;

/** @param {Query} query */
function searchBox(query) {
  const box = el("input", {
    type: "search", id: "release-find", className: "end", placeholder: "Search these paths",
    ariaLabel: "Search these paths", autocomplete: "off", spellcheck: false, defaultValue: String(query.find ?? ""),
  });
  // More may have been typed since the address was read.
  const before = document.activeElement;
  if (isTextBox(before) && before.id === box.id) box.value = before.value;
  box.oninput = () => {
    clearTimeout(searchTimer);
    const to = href("release", { ...query, find: box.value || undefined, skip: undefined });
    searchTimer = setTimeout(() => location.hash.startsWith("#release") && location.replace(to), 120);
  };
  return box;
}

/** @param {ReleaseItem} item */
function itemRow({ path, type, bytes: size, failed, lots }) {
  /** @param {Lot} lot */
  const text = (lot) => {
    const terms = lot.key ? `key ${lot.key}` : reasonOf(lot);
    return lot.package && terms ? `${lot.package} (${terms[0].toLowerCase()}${terms.slice(1)})` : lot.package || terms;
  };
  return [assetLink(path), swatched(type), someOf({ ...lots, rows: lots.rows.map(text) }),
    failed ? el("span", "badge error", "failed") : size === null ? el("span", "dim", "not compiled") : bytes(size)];
}

/** @param {ReleaseContents} contents @param {Query} query */
function itemsPanel({ groups, items: { group, total, size, rows } }, query) {
  const lot = groups.flatMap(({ lots }) => lots.rows).find(({ id }) => id === query.lot);
  const lotName = lot ? lot.package || reasonOf(lot) : String(query.lot);
  return el("section", { className: "panel", id: "release-assets" },
    el("div", "bar", el("h2", "", counted(total, `${group} asset`)),
      !!query.lot && el("a", { className: "badge", href: listing(query, group), title: `Show all that is ${group}` }, `${lotName} ×`),
      searchBox(query)),
    rows.length > 0 ? table(["Path", "Type", group === "withheld" ? "Why" : "Packages", "#Size"], rows.map(itemRow))
      : note(query.find ? "No path has all of these words." : "None"),
    pager("release", query, total, size));
}

/** @param {ReleaseContents} contents @param {string} date @param {Query} query */
export function standings(contents, date, query) {
  return [el("div", "standings", ...contents.groups.map((group) => groupPanel(group, contents.items.group, date, query))),
    itemsPanel(contents, query)];
}
