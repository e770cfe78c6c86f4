// Text from a GNU MO catalog, drawn with a signed-distance font.
import * as THREE from "three";
import { get, loadTexture, urlOf } from "./files.js";

/**
 * @typedef {{id: number, page: number, x: number, y: number, width: number, height: number,
 *   xoffset: number, yoffset: number, xadvance: number}} Glyph
 * @typedef {{info: {size: number}, common: {base: number}, pages: string[], chars: Glyph[],
 *   kernings: {first: number, second: number, amount: number}[]}} Metrics
 * @typedef {{metrics: Metrics, pages: THREE.ShaderMaterial[]}} Font
 */

/** @param {string} path @param {string} key */
export async function translate(path, key) {
  const file = await (await get(urlOf(path))).arrayBuffer();
  const word = (/** @type {number} */ at) => new DataView(file).getUint32(at, true);
  const entry = (/** @type {number} */ at) => new TextDecoder().decode(new Uint8Array(file, word(at + 4), word(at)));
  for (let i = 0; i < word(8); ++i) if (entry(word(12) + i * 8) === key) return entry(word(16) + i * 8);
  return key;
}

/** @param {THREE.Texture} page */
function inkOf(page) {
  return new THREE.ShaderMaterial({
    transparent: true,
    depthWrite: false,
    side: THREE.DoubleSide,
    uniforms: { page: { value: page } },
    vertexShader: `varying vec2 pixel;
      void main() { pixel = uv; gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1); }`,
    fragmentShader: `uniform sampler2D page; varying vec2 pixel;
      void main() {
        float inside = texture(page, pixel / vec2(textureSize(page, 0))).r - 0.5;
        gl_FragColor = vec4(0.13, 0.2, 0.15, clamp(inside / max(fwidth(inside), 1e-4) + 0.5, 0.0, 1.0));
      }`,
  });
}

/** @param {string} path @returns {Promise<Font>} */
export async function loadFont(path) {
  const url = urlOf(path);
  /** @type {Metrics} */
  const metrics = await (await get(url)).json();
  const pages = metrics.pages.map((file) => loadTexture(new URL(encodeURIComponent(file), url)));
  return { metrics, pages: (await Promise.all(pages)).map(inkOf) };
}

/** One line, centred on its baseline, an em to a unit. @param {Font} font @param {string} text */
export function write({ metrics, pages }, text) {
  const line = new THREE.Group();
  let [pen, before] = [0, 0];
  for (const character of text) {
    const glyph = metrics.chars.find(({ id }) => id === character.codePointAt(0));
    if (!glyph) continue;
    const { id, x, y, width, height } = glyph;
    pen += metrics.kernings.find(({ first, second }) => first === before && second === id)?.amount ?? 0;
    const quad = new THREE.PlaneGeometry(width, height)
      .translate(pen + glyph.xoffset + width / 2, metrics.common.base - glyph.yoffset - height / 2, 0);
    quad.attributes.uv.array.set([x, y, x + width, y, x, y + height, x + width, y + height]);
    line.add(new THREE.Mesh(quad, pages[glyph.page]));
    [pen, before] = [pen + glyph.xadvance, id];
  }
  for (const letter of line.children) letter.position.x = -pen / 2;
  line.scale.setScalar(1 / metrics.info.size);
  return line;
}
