// The live build and its diagnostics.
import { number } from "./format.js";
import { get, known } from "./server.js";
import { buildButton, diagnostic, el, note, pager, panel } from "./widgets.js";

/** @type {View<BuildStatus>} */
export const build = {
  follows: ["progress"],
  load: async () => ({ ...known.status ?? await get("/status"), version: 0 }),
  draw({ progress, assets, compiled, diagnostics }, query) {
    const errors = diagnostics.filter((found) => found.severity === "error");
    const all = [...errors, ...diagnostics.filter((found) => found.severity !== "error")];
    const skip = Number(query.skip) || 0;
    const figures = {
      "Live assets": assets, "Builder runs": compiled, Errors: errors.length, Warnings: all.length - errors.length,
    };
    return [
      el("div", "bar", el("h1", "", progress?.verb ?? "Watching for changes"),
        !!progress?.total && el("progress", { max: progress.total, value: progress.done }),
        el("div", "end", buildButton())),
      el("div", "figures", ...Object.entries(figures).map(([name, value]) => panel(name, el("b", "", number(value))))),
      panel("Diagnostics", all.length === 0 && note("None"), ...all.slice(skip, skip + 100).map(diagnostic),
        pager("build", query, all.length)),
    ];
  },
};
