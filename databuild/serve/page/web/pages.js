// The pages of an atlas or a font, one at a time.
import { chooser } from "./controls.js";
import { blobUrl, get, request } from "./server.js";
import { texturePreview } from "./texture.js";
import { el, fill, note, toast } from "./widgets.js";

/** @typedef {(picture: import("./picture.js").Picture) => Child[]} Extension */

let lastChoice = { guid: "", page: 0 };

/** @param {Previewed} asset One that has compiled to JSON. */
export async function compiledJson({ compiled }) {
  return (await request(blobUrl(/** @type {Compiled} */ (compiled)))).json();
}

/**
 * @param {Previewed} owner @param {string[]} guids Of its pages.
 * @param {(page: number) => Promise<Extension>} [extensionFor]
 */
export async function pageViewer({ guid, target }, guids, extensionFor) {
  const choice = lastChoice = lastChoice.guid === guid && lastChoice.page < guids.length ? lastChoice : { guid, page: 0 };
  const shown = el("div", "page");
  /** @param {number} page */
  const show = async (page) => {
    choice.page = page;
    /** @type {Previewed} */
    const texture = await get("/api/preview", { path: guids[page], target });
    const children = texture.compiled ? await texturePreview(texture, await extensionFor?.(page)) : [note("The page has failed to build.")];
    if (choice.page === page) fill(shown, children);
  };
  await show(choice.page);
  const names = guids.map((_, page) => `${page + 1} of ${guids.length}`);
  return [chooser("Page", names, choice.page, (page) => show(page).catch(toast)), shown];
}
