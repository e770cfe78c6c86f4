// The date and the configuration that the release view is for.
import { number } from "./format.js";
import { el, href } from "./widgets.js";

let typingDate = false;

/** Its box must then stay as it is. */
export function isTypingDate() {
  const box = document.activeElement;
  return typingDate && box instanceof HTMLInputElement && box.id === "release-date" && box.value !== box.defaultValue;
}

/** "a, b, c and 4 more". @param {Paged<string>} names */
export function someOf({ total, rows }) {
  return rows.join(", ") + (total > rows.length ? ` and ${number(total - rows.length)} more` : "");
}

/** Another release has other packages and pages. @param {Query} query @param {Query} change */
function asking(query, change) {
  const kept = Object.entries(query).filter(([name]) => !name.endsWith("skip") && name !== "lot");
  return href("release", { ...Object.fromEntries(kept), ...change });
}

/** A date that is being typed passes through many, so it waits for Enter. @param {string} date @param {Query} query */
function dateBox(date, query) {
  const box = el("input", { type: "date", id: "release-date", defaultValue: date, max: "9999-12-31", required: true });
  const apply = () => {
    typingDate = false;
    if (box.value !== date && box.validity.valid) location.assign(asking(query, { date: box.value }));
  };
  box.onkeydown = ({ key }) => {
    if (key === "Enter") apply();
    else typingDate = true;
  };
  box.onpointerdown = () => { typingDate = false; };
  box.onchange = () => typingDate || apply();
  box.onblur = () => typingDate && apply();
  return el("label", "", el("span", "", "date"), box);
}

/** @param {Release["choices"][number]} choice @param {Query} query */
function choiceList({ name, value, values }, query) {
  const list = el("select", { id: `release-${name}` },
    ...values.map((each) => el("option", { selected: each === value }, each)));
  // Each target has platforms of its own.
  const others = name === "target" ? { platform: undefined } : {};
  list.onchange = () => location.assign(asking(query, { ...others, [name]: list.value }));
  return values.length > 1 && el("label", "", el("span", "", name), list);
}

/** @param {Query} query */
function assetsOnlyBox(query) {
  const box = el("input", { type: "checkbox", id: "release-assets-only", checked: !!query.assets_only });
  box.onchange = () => location.assign(asking(query, { assets_only: box.checked ? 1 : undefined }));
  return el("label", "tick", box, "Pass over the executables");
}

/** @param {Release} release @param {Query} query */
export function questionBar({ date, today, choices, has_executables, answer }, query) {
  /** @param {string | undefined} to @param {Child[]} text */
  const quickLink = (to, ...text) => el("a", {
    id: `release-on-${to ?? "today"}`, href: asking(query, { date: to }), ariaCurrent: (to ?? today) === date ? "date" : null,
  }, ...text);
  return el("div", "release-question",
    el("div", "bar", dateBox(date, query), ...choices.map((choice) => choiceList(choice, query)),
      has_executables && assetsOnlyBox(query)),
    el("div", "bar release-dates", quickLink(undefined, "Today"),
      ...(answer?.contents?.dates ?? []).map((day) => quickLink(day.date, day.date, el("span", "dim", someOf(day.packages))))));
}
