import { counted } from "./format.js";
import { get } from "./server.js";
import { assetLink, compiledSize, empty, note, pager, panel, swatched, table } from "./widgets.js";

/** @type {View<Found>} */
export const search = {
  follows: ["live", "whole-build"],
  load: (query) => get("/api/search", query),
  draw({ total, assets }, query) {
    if (total === 0)
      return [empty("No asset matches", note("Give a GUID, or words that are all in its path."))];
    return [panel(counted(total, "asset"),
      table(["Path", "Type", "#Compiled size"],
        assets.map((found) => [assetLink(found.path), swatched(found.type), compiledSize(found)])),
      pager("search", query, total))];
  },
};
