// The build's progress, and the whole project's diagnostics.
import { number } from "./format.js";
import { get, known } from "./server.js";
import { buildButton, diagnostic, el, note, pager, panel } from "./widgets.js";

/** @type {View<{status: BuildStatus, listed: {total: number, diagnostics: Diagnostic[]}}>} */
export const build = {
  follows: ["progress"],
  async load({ skip }) {
    const status = { ...known.status ?? await get("/api/status"), version: 0 };
    return { status, listed: await get("/api/diagnostics", { skip }) };
  },
  draw({ status: { progress, assets, compiled, errors, warnings }, listed }, query) {
    const figures = { "Live assets": assets, "Builder runs": compiled, Errors: errors, Warnings: warnings };
    return [
      el("div", "bar", el("h1", "", progress?.verb ?? "Watching for changes"),
        !!progress?.total && el("progress", { max: progress.total, value: progress.done }),
        el("div", "end", buildButton())),
      el("div", "figures", ...Object.entries(figures).map(([name, value]) => panel(name, el("b", "", number(value))))),
      panel("Diagnostics", listed.total === 0 && note("None"), ...listed.diagnostics.map(diagnostic),
        pager("build", query, listed.total)),
    ];
  },
};
