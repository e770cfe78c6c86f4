import { moment, number } from "./format.js";
import { get } from "./server.js";
import { assetLink, el, empty, href, note, pager, panel, table } from "./widgets.js";

/** @type {View<{assertions: Assertion[]}>} */
export const assertions = {
  follows: ["clock"],
  load: ({ session }) => get("/assertions", { session }),
  draw({ assertions: all }, query) {
    if (all.length === 0)
      return [empty("No assertions", note("Content faults that running games report appear here."))];
    const skip = Number(query.skip) || 0;
    return [
      query.session && el("a", { href: "#assertions" }, "All sessions"),
      panel(query.session ? `Session ${query.session}` : "All sessions",
        table(["Code", "Asset", "Owner", "Last committer", "Session", "#Count", "#Last"],
          all.slice(skip, skip + 100).map((found) => [
            el("span", "badge warning", found.code),
            el("div", "", assetLink(found.asset), el("div", "dim", found.message)),
            found.owner, found.committer,
            el("a", { href: href("assertions", { session: found.session }) }, found.session),
            number(found.count), moment(found.last)])),
        pager("assertions", query, all.length)),
    ];
  },
};
