/** @param {number} value */
export function bytes(value) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  let unit = 0;
  for (; Math.abs(value) >= 1024 && unit < units.length - 1; ++unit) value /= 1024;
  return `${value.toFixed(unit === 0 || Math.abs(value) >= 100 ? 0 : 1)} ${units[unit]}`;
}

/** @param {number} value */
export function number(value) {
  return value.toLocaleString("en");
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} value */
export function microseconds(value) {
  if (value < 1000) return `${Math.round(value)} µs`;
  return value < 1e6 ? `${(value / 1e3).toFixed(1)} ms` : `${(value / 1e6).toFixed(2)} s`;
}

/** @param {number} seconds Since 1970. */
export function moment(seconds) {
  return new Date(seconds * 1000).toLocaleString(undefined, {
    month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23",
  });
}

/** @param {string} path */
export function fileName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

const HUES = new Map([
  ["Texture", 214], ["Model", 166], ["Sound", 28], ["Shader", 268], ["Material", 338],
  ["Strings", 92], ["Raw", 192],
]);
const OTHER_HUES = [48, 300, 8, 130, 240, 70, 320, 148];

/** A name's colour, which it keeps until the page is loaded again. @param {string} name */
export function colour(name, lightness = 58) {
  if (!HUES.has(name)) HUES.set(name, OTHER_HUES[(HUES.size + 1) % OTHER_HUES.length]);
  return `hsl(${HUES.get(name)} 48% ${lightness}%)`;
}
