import { editor } from "./editor.js";
import { bytes, number } from "./format.js";
import { whyIncluded } from "./included.js";
import { preview } from "./preview.js";
import { get, known } from "./server.js";
import {
  assetLink, diagnostic, el, facts, later, note, pager, panel, swatched, table,
} from "./widgets.js";

/** @param {Neighbour[]} list */
function neighbours(list) {
  if (list.length === 0) return note("None");
  return table(["Asset", "#How"], list.map(({ path, how, via }) => [
    el("div", "", how.startsWith("missing") ? path : assetLink(path), via && el("div", "dim", `through ${via}`)),
    how]));
}

/** @type {View<{found: Asset, fields: Fields | string | null}>} */
export const asset = {
  follows: ["live", "whole-build"],
  async load({ path, skip, from }) {
    /** @type {Asset} */
    const found = await get("/api/asset", { path, skip });
    const fields = found.editable
      ? await get("/api/fields", { path: found.path, skip: from }).catch((error) => error.message) : null;
    return { found, fields, wholeBuild: known.project?.whole_build };
  },
  draw({ found, fields }, query) {
    const { compiled } = found;
    const more = found.total_inputs - found.inputs.length;
    return [
      el("div", "bar", el("h1", "", found.path), el("span", "badge", swatched(found.type)),
        el("span", found.state === "failed" ? "badge error" : "badge", found.state)),
      el("div", "columns",
        el("div", "stack",
          found.diagnostics.length > 0 && panel("Diagnostics", ...found.diagnostics.map(diagnostic)),
          fields && panel("Fields", ...typeof fields === "string" ? [note(fields)] : editor(found.path, fields, query)),
          !fields && panel("Preview", later(preview(found), "preview")),
          panel("Facts", facts([
            ["GUID", el("code", "", found.guid)],
            ["Compiled size", compiled && bytes(compiled.bytes)],
            ["Shared cache", found.shared_cache],
            ...Object.entries(found.settings).map(
              ([name, value]) => /** @type {[string, Child]} */ ([name, String(value)])),
          ]))),
        el("div", "stack",
          panel("Why it is included", later(whyIncluded(found.guid))),
          panel("Why it was last rebuilt", el("pre", "", found.reasons.join("\n"))),
          panel(`Used by · ${number(found.total_users)}`, neighbours(found.users),
            pager("asset", query, found.total_users)),
          panel(`Uses · ${number(found.total_inputs)}`, neighbours(found.inputs),
            more > 0 && note(`And ${number(more)} more`)))),
    ];
  },
};
