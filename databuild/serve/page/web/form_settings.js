// An asset's settings, which are kept in its sidecar, and what the last change did to the compiled asset.
import { saver, undoButtons } from "./editor.js";
import { drawRow } from "./form_rows.js";
import { bytes, number } from "./format.js";
import { get } from "./server.js";
import { errorOf } from "./texture.js";
import { assetLink, el, facts, href, note } from "./widgets.js";

/** @typedef {{bytes: number, facts: Record<string, unknown>}} Outcome */
/** @typedef {{form: SettingsForm, before?: Outcome, now?: Outcome}} Settings */

/** Of the asset that was last shown: its two latest outcomes that differ. @type {{key: string, before?: Outcome, now?: Outcome}} */
let seen = { key: "" };

/** For the chosen target. Undefined when it does not compile. @param {string} path @param {Query} query @returns {Promise<Outcome | undefined>} */
async function measure(path, { target }) {
  /** @type {Previewed} */
  const { type, failed, compiled, facts: made } = await get("/api/preview", { path, target });
  if (failed || !compiled) return undefined;
  /** @type {TextureFacts | false} */
  const texture = type === "Texture" && await get("/api/texture", { path, target }).catch(() => false);
  const error = texture && texture.source ? errorOf(texture.source, texture.channels) : undefined;
  return { bytes: compiled.bytes, facts: { Error: error, ...made } };
}

/** The target that is being changed alone, or none. @param {Query} query */
const soleTarget = ({ only, target }) => (only ? target : undefined);

/** @param {Asset} found @param {Query} query @returns {Promise<Settings>} */
export async function loadSettings(found, query) {
  const [form, now] = await Promise.all([get("/api/settings", { path: found.path, target: soleTarget(query) }), measure(found.path, query)]);
  const key = `${found.guid} ${query.target}`;
  if (seen.key !== key) seen = { key };
  if (now && JSON.stringify(now) !== JSON.stringify(seen.now)) seen = { key, before: seen.now, now };
  return { form, before: seen.before, now };
}

/** @param {unknown} fact */
const shown = (fact) => (typeof fact === "number" ? number(fact) : fact ?? "none");

/** @param {Outcome | undefined} before @param {Outcome} now */
function outcome(before, now) {
  if (!before) return facts([["Bytes", bytes(now.bytes)]]);
  const percent = Math.round((now.bytes / before.bytes - 1) * 100) || 0;
  const changed = Object.keys({ ...before.facts, ...now.facts }).filter((name) => now.facts[name] !== before.facts[name]);
  return facts([
    ["Bytes", `${bytes(before.bytes)} → ${bytes(now.bytes)} (${percent < 0 ? "−" : "+"}${Math.abs(percent)}%)`],
    ...changed.map((name) => /** @type {[string, Child]} */ ([name, `${shown(before.facts[name])} → ${shown(now.facts[name])}`])),
  ]);
}

/** @param {string[]} targets @param {Query} query */
function scopes(targets, query) {
  /** @param {string} [target] */
  const link = (target) => el("a", {
    id: `scope:${target ?? ""}`, ariaCurrent: target === soleTarget(query) ? "true" : null,
    href: href("asset", { ...query, target: target ?? query.target, only: target && 1 }),
  }, target ? `Only ${target}` : "All targets");
  return targets.length > 1 && el("div", "switch", link(), ...targets.map(link));
}

/** @param {string} path @param {Settings} settings @param {Query} query */
export function settingsForm(path, { form: { digest, rows, targets, file, fixed }, before, now }, query) {
  const form = { save: saver("/api/settings", { path, target: soleTarget(query) }, digest), query, ownName: "sidecar" };
  return [el("div", "bar scopes", scopes(targets, query), undoButtons("settings")),
    fixed ? note(fixed) : file !== path &&
      el("p", "dim", "These are kept in the sidecar of ", assetLink(file), ", and hold for all of this type that comes from it."),
    el("fieldset", { className: "fields", disabled: fixed !== "" }, ...rows.map((row) => drawRow(row, undefined, form))),
    el("div", { className: "outcome", role: "status" }, now ? outcome(before, now) : note("It is not compiled."))];
}
