// A dialog in which to choose an asset. It lies outside the view, which may be drawn again meanwhile.
import { fileName, number } from "./format.js";
import { get } from "./server.js";
import { thumbnail } from "./thumbnail.js";
import { el, explain, fill } from "./widgets.js";

/** @param {string} [type] Of any, without one. @returns {Promise<string | null>} A rooted path, or null if none is chosen. */
export function pickAsset(type) {
  const title = `Choose ${type ? `a ${type}` : "an asset"}`.replace(/^Choose a(?= [AEIOU])/, "Choose an");
  const opener = document.activeElement?.id ?? "";
  const box = el("input", {
    id: "picker-search", type: "text", role: "combobox", ariaExpanded: "true", ariaLabel: title,
    placeholder: "Search by name or folder", autocomplete: "off", spellcheck: false,
  });
  box.setAttribute("aria-controls", "picker-list");
  const list = el("div", { id: "picker-list", role: "listbox", ariaLabel: "Assets", tabIndex: -1 });
  const count = el("div", { className: "dim", role: "status" }, "Loading…");
  const dialog = el("dialog", { className: "picker", ariaLabel: title },
    el("div", "bar", el("h2", "", title), el("button", { className: "end", onclick: () => dialog.close() }, "Cancel")),
    box, list, count);

  let active = 0;
  /** @param {number} index */
  const activate = (index) => {
    active = Math.max(0, Math.min(index, list.children.length - 1));
    [...list.children].forEach((option, i) => { option.ariaSelected = String(i === active); });
    box.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
    list.children[active]?.scrollIntoView({ block: "nearest" });
  };

  let newest = 0;
  const search = async () => {
    const turn = ++newest;
    list.ariaBusy = "true";
    /** @type {Found | Error} */
    const found = await get("/api/search", { q: box.value, type }).catch((error) => error);
    if (turn !== newest) return;
    const assets = found instanceof Error ? [] : found.assets;
    fill(list, assets.map((asset, i) => el("div",
      { id: `picker-${i}`, role: "option", title: asset.path, onclick: () => dialog.close(`/${asset.path}`) },
      thumbnail(asset), el("span", "", fileName(asset.path)),
      el("span", "dim", asset.path.slice(0, -fileName(asset.path).length)))));
    fill(count, found instanceof Error ? explain(found)
      : [found.total > assets.length ? `${assets.length} of ${number(found.total)}. Type to narrow them down.`
        : `${number(found.total)} found`]);
    list.ariaBusy = "false";
    activate(0);
  };
  let searched = search();
  box.oninput = () => { searched = search(); };
  box.onkeydown = async (event) => {
    const columns = getComputedStyle(list).gridTemplateColumns.split(" ").length;
    // Left and right are the caret's, until it has nowhere to go or the list has been entered.
    const atEnd = box.selectionStart === box.value.length;
    const step = { ArrowDown: columns, ArrowUp: -columns, ArrowRight: atEnd && 1, ArrowLeft: active > 0 && -1 }[event.key];
    if (!step && event.key !== "Enter") return;
    event.preventDefault();
    await searched;
    if (step) activate(active + step);
    else /** @type {HTMLElement | undefined} */ (list.children[active])?.click();
  };

  document.body.append(dialog);
  dialog.showModal();
  box.focus();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      document.getElementById(opener)?.focus();
      resolve(dialog.returnValue || null);
    };
  });
}
