// The lines that diagnostics point at. Those of one drawing are asked for together.
import { known, post } from "./server.js";

const MOST_AT_ONCE = 100;

/** @type {Map<string, Quote | Promise<Quote>>} */
let quotes = new Map();
let quotedAt = "";
/** @type {{place: SourcePlace, resolve: (quote: Quote) => void}[]} */
const waiting = [];

async function ask() {
  while (waiting.length > 0) {
    const batch = waiting.splice(0, MOST_AT_ONCE);
    /** @type {Quote[]} */
    const found = await post("/api/source-lines", { places: batch.map(({ place }) => place) }).catch(() => []);
    batch.forEach(({ resolve }, i) => resolve(found[i] ?? {}));
  }
}

/** Calls `use` at once when the line is known, so that a redraw does not flicker.
 * @param {SourcePlace} place @param {(quote: Quote) => void} use */
export function withSourceLine({ path, line, column }, use) {
  const now = known.status?.sources ?? "";
  if (now !== quotedAt) [quotes, quotedAt] = [new Map(), now];
  const kept = quotes;
  const key = JSON.stringify([path, line, column]);
  const quote = kept.get(key) ?? new Promise((resolve) => {
    if (waiting.push({ place: { path, line, column }, resolve }) === 1) queueMicrotask(ask);
  }).then((found) => {
    kept.set(key, found);
    return found;
  });
  kept.set(key, quote);
  if (quote instanceof Promise) quote.then(use);
  else use(quote);
}
