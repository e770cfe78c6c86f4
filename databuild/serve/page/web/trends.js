// Sizes over the recorded builds, what changed them, and load times.
import { lineChart } from "./chart.js";
import { bytes, colour, counted, microseconds, number } from "./format.js";
import { NO_PACKAGE, failedBadge } from "./packages.js";
import { get } from "./server.js";
import { assetLink, el, href, note, pager, panel, table } from "./widgets.js";

/** @typedef {Record<string, string>} Place `package`, `build`, `since`, `by`, and two pages' starts. */

const TOTAL = "All assets";
const SIZE = { format: bytes, base: 1024 };
const TIME = { format: microseconds, base: 1000 };
const TINTS = ["#6aa7f8", "#4cc79f", "#e9b25c", "#b48ef0", "#5cc8dc", "#e58fc2", "#a9c95a", "#d98455", "#7f86e8", "#c9b99a",
  "#3f9c8f", "#8fa3b8"];

/** Gives each package the next colour, which it keeps in every chart of one drawing. */
function palette() {
  /** @type {string[]} */
  const names = [];
  return (/** @type {string} */ name) => {
    if (!names.includes(name)) names.push(name);
    return TINTS[names.indexOf(name) % TINTS.length];
  };
}

/** Builds may be seconds apart. @param {RecordedBuild} build */
const timeOf = ({ time }) => new Date(time * 1000).toLocaleString(undefined, {
  month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23",
});

/** @param {Place} place @param {Query} change */
const moved = (place, change) => href("trends", { ...place, from: undefined, ...change });

/** @param {Place} place @param {string | undefined} name */
const toPackage = (place, name) => moved(place, { package: name, by: undefined });

/** The newest has no id in the address, so that the view follows it. @param {Place} place @param {RecordedBuild[]} builds @param {number} i */
const toBuild = (place, builds, i) =>
  moved(place, { build: i + 1 < builds.length ? builds[i].id : undefined, since: undefined, skip: undefined });

/** @param {number} change */
function growth(change) {
  return change !== 0 && el("span", change > 0 ? "grew" : "shrank", `${change > 0 ? "+" : "−"}${bytes(Math.abs(change))}`);
}

/** @param {string} id @param {string} label @param {[string, string][]} options Texts and addresses. @param {string} current */
function chooser(id, label, options, current) {
  const select = el("select", { id, onchange: () => location.assign(select.value) },
    ...options.map(([text, to]) => el("option", { value: to, selected: to === current }, text)));
  return el("label", "chooser", label, select);
}

/** A table that scrolls, with its current row in sight. @param {string[]} heads @param {Child[][]} rows */
function scrolling(heads, rows) {
  const box = el("div", "rows", table(heads, rows));
  const current = box.querySelector("[aria-current]")?.closest("tr");
  if (current) queueMicrotask(() => { box.scrollTop = current.offsetTop - box.clientHeight / 2; });
  return box;
}

/** @param {Trends} sizes @param {Place} place */
function choices({ packages }, place) {
  const names = new Set([...packages.map((row) => row.name), ...place.package === undefined ? [] : [place.package]]);
  return el("div", "bar",
    chooser("trend-package", "Package", [["All", toPackage(place, undefined)],
      ...[...names].sort().map((name) => /** @type {[string, string]} */ ([name || NO_PACKAGE, toPackage(place, name)]))],
    toPackage(place, place.package)),
    place.package !== undefined ? el("a", { href: href("packages", { package: place.package }) }, "Open its treemap")
      : el("div", "switch end", ...["package", "type"].map((by) => el("a", {
        id: `by-${by}`, href: moved(place, { by }), ariaCurrent: by === (place.by ?? "package") ? "true" : null,
      }, `By ${by}`))));
}

/** @param {Trends} sizes @param {Place} place @param {(name: string) => string} tintOf */
function sizeChart({ builds, lines, chosen, pending }, place, tintOf) {
  /** @param {(SizeSum | null)[]} sums */
  const pointsOf = (sums) => sums.map((sum) => sum && { value: sum.bytes, failed: sum.failed });
  const parts = lines.map(({ name, points }) => ({
    name: name || NO_PACKAGE, points: pointsOf(points),
    ...place.by === "type" ? { tint: colour(name) } : { tint: tintOf(name), to: toPackage(place, name) },
  }));
  const title = "Compiled size, by whole build";
  return panel(title, ...lineChart({
    id: "sizes", title, unit: SIZE, labels: builds.map(timeOf), chosen,
    lines: place.package === undefined ? [...parts, { name: TOTAL, tint: "#dfe4ee", points: pointsOf(builds) }] : parts,
    choose: (i) => location.assign(toBuild(place, builds, i)),
  }), pending > 0 && note(`Measuring ${counted(pending, "earlier build")}…`));
}

/** @param {SizeChange} change */
function changeRow({ path, opens, before, after, failed }) {
  const change = (after ?? 0) - (before ?? 0);
  const how = before === null ? "added" : after === null ? "removed" : change > 0 ? "grew" : change < 0 && "shrank";
  return [el("span", "", opens ? assetLink(opens, path) : path, how && el("span", "badge", how),
    failed && el("span", "badge error", "failed")), after !== null && !(failed && after === 0) && bytes(after), growth(change)];
}

/** @param {Trends} sizes @param {SizeChanges} found @param {Place} place */
function changed({ builds, chosen, since }, { total, changes }, place) {
  const title = `What changed in ${place.package === undefined ? "all assets" : place.package || "assets of no package"}`;
  if (since === null) return panel(title, note("No earlier build is recorded to compare this one with."));
  /** @param {RecordedBuild} build @returns {[string, string]} */
  const option = (build) => [timeOf(build), moved(place, { since: build.id })];
  return panel(title,
    el("div", "bar", chooser("since", "From", builds.slice(0, chosen).map(option).reverse(), option(builds[since])[1]),
      el("span", "dim", `to ${timeOf(builds[chosen])}`),
      el("b", "end", growth(builds[chosen].bytes - builds[since].bytes))),
    total > 0 ? scrolling(["Asset", "#Size", "#Change"], changes.map(changeRow)) : note("No asset came, went or changed size."),
    pager("trends", place, total, undefined, "from"));
}

/** @param {Trends} sizes @param {Place} place */
function packageTable({ builds, chosen, packages, total_packages }, place) {
  return panel(`Packages · ${timeOf(builds[chosen])}`,
    scrolling(["Package", "#Assets", "#Size", "#Change"], packages.map((row) => [
      el("span", "", el("a", {
        id: `package-${row.name}`, href: toPackage(place, row.name), ariaCurrent: row.name === place.package ? "true" : null,
      }, row.name || NO_PACKAGE), failedBadge(row.failed)),
      number(row.assets), bytes(row.bytes), growth(row.growth)])),
    pager("trends", place, total_packages));
}

/** @param {Trends} sizes @param {Place} place */
function buildTable({ builds, chosen }, place) {
  return panel("Whole builds", scrolling(["Built", "#Assets", "#Size", "#Change"], builds.map((build, i) => [
    el("span", "", el("a", {
      id: `build-${build.id}`, href: toBuild(place, builds, i), ariaCurrent: i === chosen ? "true" : null,
    }, timeOf(build)), failedBadge(build.failed)),
    number(build.assets), bytes(build.bytes), i > 0 && growth(build.bytes - builds[i - 1].bytes)]).reverse()));
}

/** A game and a report time different work, so they share no chart. @param {LoadRecord[]} loads @param {(name: string) => string} tintOf */
function loadCharts(loads, tintOf) {
  if (loads.length === 0) {
    return [panel("Load time",
      note("None is recorded. A running game reports them, and so does “databuild package report”."))];
  }
  const names = [...new Set(loads.flatMap((load) => Object.keys(load.read_microseconds)))].sort();
  return [true, false].map((played) => {
    const own = loads.filter((load) => load.bundles.startsWith("play ") === played);
    const title = played ? "Load time in the game" : "Time to read the bundles, in reports";
    return own.length > 0 && panel(title, ...lineChart({
      id: played ? "played" : "reported", title, unit: TIME, labels: own.map((load) => load.day),
      lines: names.map((name) => ({
        name, tint: tintOf(name),
        points: own.map(({ read_microseconds: read }) => (Object.hasOwn(read, name) ? { value: read[name] } : null)),
      })).filter((line) => line.points.some(Boolean)),
    }));
  });
}

let measuring = false;

// The server measures only while it is asked, and the clock alone would ask too seldom.
async function measureTheRest() {
  if (measuring) return;
  measuring = true;
  for (let pending = 1; pending > 0 && location.hash.startsWith("#trends");)
    pending = (await get("/api/trends").catch(() => null))?.pending;
  measuring = false;
}

/** @type {View<{sizes: Trends | null, changes: SizeChanges | null, loads: LoadRecord[]}>} */
export const trends = {
  follows: ["whole-build", "clock"],
  async load(place) {
    const [sizes, { loads }] = await Promise.all([get("/api/trends", place), get("/api/load-times", place)]);
    const changes = sizes && await get("/api/size-changes", { ...place, build: sizes.builds[sizes.chosen].id, skip: place.from });
    if (sizes?.pending) measureTheRest();
    return { sizes, changes, loads };
  },
  draw({ sizes, changes, loads }, place) {
    const tintOf = palette();
    if (!sizes || !changes) return [panel("Compiled size", note("No whole build is recorded yet.")), ...loadCharts(loads, tintOf)];
    return [
      choices(sizes, place),
      sizeChart(sizes, place, tintOf),
      el("div", "columns",
        el("div", "stack", changed(sizes, changes, place), packageTable(sizes, place)), buildTable(sizes, place)),
      ...loadCharts(loads, tintOf),
    ];
  },
};
