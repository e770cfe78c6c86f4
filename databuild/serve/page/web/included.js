// The packages that hold an asset.
import { counted } from "./format.js";
import { get, known } from "./server.js";
import { assetLink, el, href, note } from "./widgets.js";

/** @param {string} guid */
export async function whyIncluded(guid) {
  if (!known.project?.whole_build) return [note("There is no whole build yet.")];
  /** @type {Included} */
  const found = await get("/api/included", { guid });
  if (!found.in_manifest) return [note("It is not among the last whole build's assets.")];
  if (found.total === 0) return [note("No package holds it, so it does not ship.")];
  const more = found.total - found.packages.length;
  return [...found.packages.flatMap(({ name, ships, chain }) => [
    el("div", "bar", el("a", { href: href("packages", { package: name }) }, el("b", "", name)),
      ships && el("span", "badge", `ships ${ships}`), chain.length === 1 && el("span", "dim", "as a root")),
    chain.length > 1 && el("ol", "chain", ...chain.map((path) => el("li", "", path ? assetLink(path) : "…"))),
  ]), more > 0 && note(`And ${counted(more, "more package")}`)];
}
