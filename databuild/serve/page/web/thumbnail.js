// Small pictures of assets.
import { encode, request } from "./server.js";
import { el, swatched } from "./widgets.js";

/** @param {string} path Or a GUID. @param {{side: number, target?: string}} options */
export async function texturePixels(path, options) {
  const pixels = await (await request(`/api/thumbnail?${encode({ path, ...options })}`)).arrayBuffer();
  return new ImageData(new Uint8ClampedArray(pixels, 8), new Uint32Array(pixels, 0, 1)[0]);
}

/** A square that fills its parent's width. @param {{path: string, type: string, version?: string}} asset */
export function thumbnail({ path, type }) {
  const square = el("span", "thumbnail", swatched(type));
  if (type === "Texture") {
    texturePixels(path, { side: 128 }).then((pixels) => {
      const canvas = el("canvas", { width: pixels.width, height: pixels.height });
      canvas.getContext("2d")?.putImageData(pixels, 0, 0);
      square.replaceChildren(canvas);
    }, () => {});
  }
  return square;
}
