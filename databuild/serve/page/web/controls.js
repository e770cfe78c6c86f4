// The labelled controls of previews.
import { el } from "./widgets.js";

/** @param {string} label @param {Child[]} children */
export function labelled(label, ...children) {
  return el("label", "control", el("span", "dim", label), ...children);
}

/**
 * Nothing where there is no choice.
 * @param {string} label @param {string[]} names @param {number} chosen @param {(index: number) => void} choose
 */
export function chooser(label, names, chosen, choose) {
  const list = el("select", { id: `preview-${label.toLowerCase()}`, onchange: () => choose(list.selectedIndex) });
  for (const name of names) list.add(el("option", "", name));
  list.selectedIndex = chosen;
  return names.length > 1 && labelled(label, list);
}

/**
 * @param {string} label @param {{min: number, max: number, value: number, unit: string}} range
 * @param {(value: number) => void} choose
 */
export function slider(label, { min, max, value, unit }, choose) {
  const shown = el("output", "", `${value} ${unit}`);
  const input = el("input", {
    id: `preview-${label.toLowerCase()}`, type: "range", min: String(min), max: String(max), value: String(value),
    oninput: () => { shown.value = `${input.value} ${unit}`; },
    onchange: () => choose(input.valueAsNumber),
  });
  return labelled(label, input, shown);
}
