// What the page says of the build, around every view.
import { counted, number } from "./format.js";
import { buildButton, byId, el, fill } from "./widgets.js";

// Why a view may not match the disk.
const NOTICES = {
  "never built": "This project has not been built, so only what you save or open is checked for errors.",
  behind: "Packages, trends and errors are catching up with the latest saves.",
  withheld: "This environment takes only a build without errors, so packages and trends show the last such.",
  "old project": "The project file or a schema has an error, so every view follows its last good version.",
  current: "",
  lost: "The server does not answer, so this may be out of date.",
  refused: "The server wants its token, so this may be out of date. Open /?token=TOKEN again.",
};

/** @param {keyof NOTICES} kind */
function showNotice(kind) {
  const notice = byId("notice");
  if (notice.dataset.kind === kind) return;
  notice.dataset.kind = kind;
  notice.hidden = !NOTICES[kind];
  fill(notice, [el("span", "", NOTICES[kind]),
    kind === "never built" && Object.assign(buildButton(), { id: "" }),
    ["withheld", "old project"].includes(kind) && el("a", { href: "#build" }, "Show the errors")]);
}

/** @param {BuildStatus} status */
export function showStatus({ progress, assets, errors, whole }) {
  const steps = progress?.total ? `: ${number(progress.done)} of ${number(progress.total)}` : "";
  byId("light").className = progress ? "busy" : "";
  byId("activity").textContent = progress ? progress.verb + steps : `Watching · ${counted(assets, "live asset")}`;
  Object.assign(byId("progress"), { hidden: !steps, max: progress?.total || 1, value: progress?.done ?? 0 });
  Object.assign(byId("errors"), { hidden: errors === 0, textContent: number(errors) });
  showNotice(whole);
}

/** @param {boolean} refused */
export function showLost(refused) {
  byId("light").className = "lost";
  byId("activity").textContent = "Not connected";
  showNotice(refused ? "refused" : "lost");
}
