// For a date and a configuration: the gate's verdict and findings, and what players would get.
import { counted, number } from "./format.js";
import { isTypingDate, questionBar, someOf } from "./release_question.js";
import { standings } from "./release_standings.js";
import { get, post } from "./server.js";
import { assetLink, byId, diagnostic, el, href, note, pager, panel, toast } from "./widgets.js";

// Changed in place: drawing the view again at each step would close an open list of choices.
const activity = el("span");
const meter = el("progress", { ariaLabel: "Progress" });

/** @param {ReleaseReply["progress"]} progress */
function showProgress({ verb, done, total }) {
  activity.textContent = (verb || "Starting") + (total ? `: ${number(done)} of ${number(total)}` : "");
  if (total) Object.assign(meter, { max: total, value: done });
  else meter.removeAttribute("value");
}

/** @param {"passed" | "failed" | "pending"} kind @param {string} title @param {Child} action @param {Child[]} lines */
function banner(kind, title, action, ...lines) {
  return el("section", { className: `panel verdict ${kind}`, id: "verdict" },
    el("div", "bar", el("h1", { role: "status" }, title), el("div", "bar end", action)), ...lines);
}

/** What a verdict leaves unsaid. @param {Release} release @param {ReleaseAnswer} answer @param {Query} query */
function caveats({ choices, has_executables }, { contents }, query) {
  const isDevelopment = choices.some(({ name, value }) => name === "environment" && value === "development");
  return [
    isDevelopment && "Development is for the team: its bundles are written without the gate.",
    has_executables && query.assets_only && "The game's executables were not searched.",
    contents?.absent_keys.total && `Keys that the server lacks: ${someOf(contents.absent_keys)}. ` +
      "The gate could not look for them in assets, and bundles cannot be written without them.",
  ].map((text) => !!text && el("p", "caveat", text));
}

/** Only an answer that is current may look like a pass. @param {Release} release @param {Query} query */
function verdict(release, query) {
  const { answer, current, date, configuration } = release;
  const subject = `${configuration} on ${date}`;
  if (!answer || !current) {
    return banner("pending", answer ? "Out of date: checking again" : "Checking this release",
      el("div", "bar dim", activity, meter),
      note(answer ? `${subject}. What is below is older than the disk.`
        : `${subject}. The first check compiles whatever this configuration lacks.`));
  }
  const again = () => post("/api/release/again").then(() => dispatchEvent(new Event("edited")), toast);
  const button = el("button", { id: "release-again", onclick: again }, "Check again");
  const warnings = answer.warnings > 0 && el("a", {
    id: "release-warnings",
    href: href("release", { ...query, findings_skip: undefined, warnings: query.warnings ? undefined : 1 }),
  }, query.warnings ? "Hide the warnings" : counted(answer.warnings, "warning"));
  const outcome = answer.passed
    ? `${counted(answer.guarded_packages, "guarded package")}, ${counted(answer.words, "secret word")}, ` +
      `${counted(answer.searched, "file")} searched.`
    : `${counted(answer.errors, "error")}, so nothing would go out. One error can hide others, and leave the lists incomplete.`;
  return banner(answer.passed ? "passed" : "failed", answer.passed ? "The gate passes" : "The gate is closed",
    el("div", "bar", warnings, button), note(`${subject}: ${outcome}`), ...caveats(release, answer, query));
}

/** @param {Finding} found */
function finding(found) {
  const { chain, omitted_steps, ends_with_original } = found;
  const shown = diagnostic(found);
  if (chain.length === 0) return shown;
  const steps = chain.map((path, i) => el("li", "",
    ends_with_original && i === chain.length - 1 && el("span", "dim", "a copy of "), assetLink(path)));
  shown.append(el("ol", { className: "chain", ariaLabel: "The chain" },
    omitted_steps > 0 && el("li", "dim", counted(omitted_steps, "earlier step")), ...steps));
  return shown;
}

/** @param {Paged<Finding>} findings @param {Query} query */
function findingsPanel({ total, size, rows }, query) {
  return total > 0 && panel(counted(total, query.warnings ? "warning" : "finding"), ...rows.map(finding),
    pager("release", query, total, size, "findings_skip"));
}

/** A link within the view is a navigation, which would start at the top. */
function keepScrolling() {
  if (!document.getElementById("verdict")) return;
  const { scrollTop } = byId("view");
  queueMicrotask(() => { byId("view").scrollTop = scrollTop; });
}

/** @type {Release | undefined} */
let last;

/** @type {View<Release>} */
export const release = {
  follows: ["live", "progress", "clock"],
  async load(query) {
    /** @type {ReleaseReply} */
    const { progress, ...found } = await get("/api/release", query);
    showProgress(progress);
    if (!last || !isTypingDate()) last = found;
    return last;
  },
  draw(found, query) {
    keepScrolling();
    const { answer, current } = found;
    return [questionBar(found, query), verdict(found, query), answer && el("div", current ? "stack" : "stack outdated",
      findingsPanel(answer.findings, query), ...answer.contents ? standings(answer.contents, found.date, query) : [])];
  },
};
