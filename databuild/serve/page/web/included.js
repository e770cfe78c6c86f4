// Whether an asset ships, and through what.
import { bytes, counted } from "./format.js";
import { get, known } from "./server.js";
import { assetLink, el, href, note } from "./widgets.js";

/** @param {PackageTerms} terms @param {Child} remark */
function heading({ name, ships, key, goes_out, left_out }, remark) {
  const when = left_out ? "left out of this configuration" : !goes_out ? `withheld until ${ships}` : `ships ${ships}`;
  const title = el("b", "", name);
  return el("div", "bar", left_out ? title : el("a", { href: href("packages", { package: name }) }, title),
    el("span", goes_out ? "badge" : "badge warning", when.trim()),
    key && el("span", "badge", `encrypted with the key ${key}`), remark && el("span", "dim", remark));
}

/** @param {PackageHolder} holder */
function route(holder) {
  const { chain, made_from, implicit } = holder;
  const isRoot = chain.length === 1 && made_from.length === 0;
  return [heading(holder, isRoot && (implicit ? "as the project has no package file" : "as a root")),
    !isRoot && el("ol", "chain",
      ...chain.map((step) => el("li", "", step ? assetLink(step.path) : "…",
        step?.failed && el("span", "dim", " (failed; as it last built)"))),
      ...made_from.map((path) => el("li", "", el("span", "dim", "built from "), assetLink(path))))];
}

/** Why the file is not itself in a package. @param {Included} found @param {Asset} asset @returns {Child[]} */
function reason({ standing, stage, chosen, in_manifest, packages }, { users }) {
  switch (standing) {
    case "feeder": return ["A file of its kind only feeds other assets, and is not compiled by itself."];
    case "stage": return [`Its stage, ${stage}, keeps it out of this configuration.`];
    case "region": return ["It is excluded from this configuration’s region."];
    case "audience": return ["It is for another platform, region or locale."];
    case "replaced": return ["This configuration takes ", assetLink(chosen), " in its place."];
  }
  if (!in_manifest) return ["It is not among the last whole build’s assets."];
  if (packages.length > 0) return ["No package holds its own compiled form."];
  const weak = users.find((user) => user.how === "weak reference");
  return ["No package holds it.",
    ...weak ? [" The reference from ", assetLink(weak.path), " is weak, and brings nothing into a package."] : []];
}

/** @param {Included} found */
function verdict({ packages, standing, in_manifest, complete }) {
  const going = packages.filter((holder) => holder.goes_out);
  if (going.some((holder) => holder.made_from.length === 0)) return "It ships.";
  if (going.length > 0) return "It ships inside what is built from it.";
  if (!complete || (standing === "taken" && !in_manifest)) return "";
  return packages.some((holder) => !holder.left_out) ? "It does not ship yet." : "It does not ship.";
}

/** @param {PackageTerms} terms @param {boolean} failed */
function definition(terms, failed) {
  return [el("p", "", el("b", "", "It defines a package."), " The file itself does not ship."),
    heading(terms, counted(terms.assets, "asset")),
    failed && note("It failed to build. The package is shown as it last did, if it ever has.")];
}

/** @param {Asset} asset */
export async function whyIncluded(asset) {
  if (!known.project?.whole_build) return [note("There is no whole build yet.")];
  /** @type {Included} */
  const found = await get("/api/included", { path: asset.path });
  if (found.defines && found.standing !== "replaced") return definition(found.defines, found.failed);
  const isHeld = found.packages.some((holder) => holder.made_from.length === 0);
  const more = found.total - found.packages.length;
  return [
    el("p", "", el("b", "", verdict(found)), " ", ...isHeld ? [] : reason(found, asset)),
    found.failed && found.standing === "taken" && note(found.bytes === null
      ? "It failed to build, and has no earlier size." : `It failed to build, and counts at its last size, ${bytes(found.bytes)}.`),
    ...found.packages.flatMap(route),
    more > 0 && note(`And ${counted(more, "more package")}`),
    !found.complete && note("Very much is built from it, so other packages may have it too."),
  ];
}
