import { fieldsForm } from "./form_rows.js";
import { loadSettings, settingsForm } from "./form_settings.js";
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
    el("div", "", /^missing|pattern$/.test(how) ? path : assetLink(path), via && el("div", "dim", `through ${via}`)),
    how]));
}

/** @type {View<{found: Asset, fields: Fields | string | false, settings: import("./form_settings.js").Settings | string | false}>} */
export const asset = {
  follows: ["live", "whole-build"],
  async load(query) {
    const { path, skip, at, from } = query;
    /** @type {Asset} */
    const found = await get("/api/asset", { path, skip });
    /** @param {Error} error */
    const reason = (error) => error.message;
    const fields = found.editable && await get("/api/fields", { path: found.path, at, skip: from }).catch(reason);
    // A name in braces is the engine's own.
    const settings = Object.keys(found.settings).some((name) => !name.startsWith("{")) && await loadSettings(found, query).catch(reason);
    return { found, fields, settings, wholeBuild: known.project?.whole_build };
  },
  draw({ found, fields, settings }, query) {
    const { compiled } = found;
    const more = found.total_inputs - found.inputs.length;
    return [
      el("div", "bar", el("h1", "", found.path), el("span", "badge", swatched(found.type)),
        el("span", found.state === "failed" ? "badge error" : "badge", found.state)),
      el("div", "columns",
        el("div", "stack",
          found.diagnostics.length > 0 && panel("Diagnostics", ...found.diagnostics.map(diagnostic)),
          (!fields || found.type === "Material") && panel("Preview", later(preview(found, query), "preview")),
          fields && panel("Fields", ...typeof fields === "string" ? [note(fields)] : fieldsForm(found.path, fields, query)),
          panel("Facts", facts([
            ["GUID", el("code", "", found.guid)],
            ["Compiled size", compiled && bytes(compiled.bytes)],
            ["Shared cache", found.shared_cache],
          ]))),
        el("div", "stack",
          settings && panel("Settings", ...typeof settings === "string" ? [note(settings)] : settingsForm(found.path, settings, query)),
          panel("Why it is included", later(whyIncluded(found))),
          panel("Why it was last rebuilt", el("pre", "", found.reasons.join("\n"))),
          panel(`Used by · ${number(found.total_users)}`, neighbours(found.users),
            pager("asset", query, found.total_users)),
          panel(`Uses · ${number(found.total_inputs)}`, neighbours(found.inputs),
            more > 0 && note(`And ${number(more)} more`)))),
    ];
  },
};
