// Pixels from the server, and canvases of them.
import { encode, request } from "./server.js";
import { el } from "./widgets.js";

/** @param {Response} reply A 32-bit width and height, and then RGBA bytes. */
export async function pixelsIn(reply) {
  const body = await reply.arrayBuffer();
  return new ImageData(new Uint8ClampedArray(body, 8), new Uint32Array(body, 0, 1)[0]);
}

/** @param {Query} query */
export async function readPixels(query) {
  return pixelsIn(await request(`/api/pixels?${encode(query)}`));
}

/** @param {HTMLCanvasElement} canvas */
export function contextOf(canvas) {
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}

/**
 * A canvas loses the colour under an alpha of 0, so the channels are chosen first, in place.
 * @param {ImageData} pixels @param {string} channels "rgba", "rgb", or one to show as grey.
 */
export function canvasOf(pixels, channels = "rgba") {
  const { data, width, height } = pixels;
  const grey = channels.length === 1 ? "rgba".indexOf(channels) : -1;
  for (let at = 0; channels !== "rgba" && at < data.length; at += 4) {
    if (grey >= 0) data[at] = data[at + 1] = data[at + 2] = data[at + grey];
    data[at + 3] = 255;
  }
  const canvas = el("canvas", { width, height });
  contextOf(canvas).putImageData(pixels, 0, 0);
  return canvas;
}
