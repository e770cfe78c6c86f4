// Chooses the view that the address names, and keeps it and the status bar up to date.
import { watchEdits } from "./editor.js";
import { ServerError, get, known } from "./server.js";
import { showLost, showStatus } from "./status.js";
import { byId, empty, explain, fill, href, isTextBox, note } from "./widgets.js";

// Each is a module that exports a View of its own name.
const VIEWS = ["packages", "folders", "search", "asset", "trends", "release", "build", "assertions", "repository"];
const CLOCK_MS = 2000;
const main = byId("view");
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
let newestLoad = 0;
let drawn = "";
let putOff = false;
/** @type {View<unknown> | undefined} */
let view;

function address() {
  const [named, query] = location.hash.slice(1).split("?");
  return { name: VIEWS.includes(named) ? named : "packages", query: Object.fromEntries(new URLSearchParams(query)) };
}

/** @param {string} name @returns {Promise<View<unknown>>} */
async function viewNamed(name) {
  return (await import(`./${name}.js`))[name];
}

/** @param {unknown} error */
function failure(error) {
  if (!(error instanceof ServerError && error.code === "no-manifest"))
    return empty("This cannot be shown", ...explain(error));
  return empty("There is no whole build yet",
    note("Once there is, the server keeps it up to date while this page is open."));
}

// In the view: a box or a form that holds what has not been saved, a list that is open, or a control that is held.
function isTyping() {
  const focused = document.activeElement;
  if (!focused || !main.contains(focused)) return false;
  return focused.matches(":is(:open, :active)") || [focused, ...focused.closest("form")?.elements ?? []]
    .some((box) => isTextBox(box) && box.value !== box.defaultValue);
}

/** Keeps the scrolling, the focus and the caret. @param {Child[]} children */
function redraw(children) {
  const focused = document.activeElement;
  const scrolled = drawn ? main.scrollTop : 0;
  fill(main, children);
  main.scrollTop = scrolled;
  if (!focused || focused.isConnected) return;
  const successor = focused.id ? document.getElementById(focused.id)
    : [...main.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused.getAttribute("href"));
  // The keyboard goes on from the view, when a link in it has been followed.
  (successor ?? main).focus({ preventScroll: true });
  if (isTextBox(focused) && isTextBox(successor))
    successor.setSelectionRange(focused.selectionStart, focused.selectionEnd, focused.selectionDirection ?? "none");
}

async function show() {
  const load = ++newestLoad;
  const { name, query } = address();
  const edited = watchEdits();
  const loaded = await viewNamed(name).then(async (named) => {
    if (load === newestLoad) view = named;
    return { data: await named.load(query) };
  }).catch((error) => ({ error, text: String(error) }));
  if (load !== newestLoad) return;
  main.ariaBusy = "false";
  const signature = JSON.stringify(loaded);
  putOff = drawn !== "" && signature !== drawn && (edited() || isTyping());
  if (putOff || signature === drawn) return;
  redraw("data" in loaded ? view?.draw(loaded.data, query) ?? [] : [failure(loaded.error)]);
  drawn = signature;
}

function navigate() {
  const { name, query } = address();
  for (const tab of document.querySelectorAll("nav a"))
    tab.ariaCurrent = tab.getAttribute("href") === `#${name}` ? "page" : null;
  if (name !== "search" || document.activeElement !== searchBox) searchBox.value = query.q ?? "";
  drawn = "";
  main.ariaBusy = "true";
  return show();
}

let refreshes = Promise.resolve();
let refreshWaits = false;

// One at a time, and after a navigation's load, so that a slow view is not asked for in heaps.
/** @param {View<unknown>["follows"][number]} event */
function announce(event) {
  if (refreshWaits || !view?.follows.includes(event)) return;
  refreshWaits = true;
  refreshes = refreshes.then(async () => {
    while (main.ariaBusy === "true") await sleep(50);
    refreshWaits = false;
    await show();
  }).catch(reportError);
}

/** @param {number} milliseconds */
function sleep(milliseconds) {
  return new Promise((resolve) => { setTimeout(resolve, milliseconds); });
}

async function readProject() {
  /** @type {ProjectFacts} */
  const project = await get("/api/project");
  const before = known.project;
  known.project = project;
  document.title = `${project.name} · DataBuild`;
  byId("project").textContent = project.name;
  byId("configuration").textContent = [project.branch, project.configuration].filter(Boolean).join(" · ");
  byId("repository-tab").hidden = project.branch === null;
  if (before && before.whole_build !== project.whole_build) announce("whole-build");
}

async function followStatus() {
  /** @param {BuildStatus} [status] */
  const content = (status) => JSON.stringify([status?.manifest, status?.sources, status?.diagnostics]);
  for (let after; ;) {
    try {
      const before = known.status;
      /** @type {BuildStatus} */
      const status = await get("/api/status", { after, wait: 30 });
      known.status = status;
      after = status.version;
      showStatus(status);
      dispatchEvent(new Event("status"));
      announce("progress");
      if (content(before) !== content(status)) announce("live");
      if (before && status.whole === "current" && (before.whole !== "current" || before.sources !== status.sources))
        await readProject();
      await sleep(50);
    } catch (error) {
      after = undefined;
      showLost(error instanceof ServerError && error.status === 401);
      await sleep(CLOCK_MS);
    }
  }
}

let searchTimer = 0;
searchBox.oninput = () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(() => {
    const to = href("search", { q: searchBox.value });
    if (address().name === "search") location.replace(to);
    else location.assign(to);
  }, 120);
};
addEventListener("keydown", (event) => {
  if (event.key !== "/" || isTextBox(event.target)) return;
  event.preventDefault();
  searchBox.select();
});
searchBox.addEventListener("keydown", (event) => {
  if (event.key !== "ArrowDown" && event.key !== "Enter") return;
  event.preventDefault();
  if (address().name === "search") main.querySelector("a")?.focus();
});
addEventListener("hashchange", navigate);
for (const event of ["focusout", "input", "pointerup", "keyup"])
  main.addEventListener(event, () => setTimeout(() => putOff && !isTyping() && announce("live")));
addEventListener("edited", () => announce("live"));
// The status bar tells of a server that has gone.
const tick = () => readProject().then(() => announce("clock"), () => {});
setInterval(() => document.hidden || tick(), CLOCK_MS);

// The cookie has taken the token's place, which should not stay in the history.
if (location.search) history.replaceState(null, "", `/${location.hash}`);
await Promise.allSettled([tick(), viewNamed(address().name)]);
followStatus();
await navigate();
// The others come after the first is drawn, and before the server may have gone.
await Promise.allSettled(VIEWS.map(viewNamed));
