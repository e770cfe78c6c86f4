// Compiled files by their assets' paths: from ./export/, or from a server with ?serve=URL.
import * as THREE from "three";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { KTX2Loader } from "three/addons/loaders/KTX2Loader.js";

export const server = new URLSearchParams(location.search).get("serve");
export const ktx2 = new KTX2Loader();
const gltf = new GLTFLoader().setKTX2Loader(ktx2).setMeshoptDecoder(MeshoptDecoder);

/** @param {string | URL} url */
export async function get(url) {
  const reply = await fetch(url);
  if (!reply.ok) throw new Error(`${url}: ${reply.status}`);
  return reply;
}

/** @type {{path: string, file: string}[]} */
const exported = server ? [] : (await (await get("export/manifest.json")).json()).assets;

/** @param {string} path */
export function urlOf(path) {
  const file = exported.find((asset) => asset.path === path)?.file ?? path;
  const folder = new URL(server ? `${server}/assets/` : "export/", location.href);
  return new URL(file.split("/").map(encodeURIComponent).join("/"), folder);
}

/** @param {string} path */
export async function loadModel(path) {
  const model = await gltf.loadAsync(urlOf(path).href);
  model.scene.traverse((node) => (node.castShadow = node.receiveShadow = true));
  return model.scene;
}

/** A KTX2 file's texture, or a WebP file's picture. @param {URL} url */
async function loadImage(url) {
  const file = await (await get(url)).blob();
  if ((await file.slice(0, 4).text()) === "RIFF") return createImageBitmap(file);
  const bytes = await file.arrayBuffer();
  /** @type {Promise<THREE.Texture>} */
  const parsed = new Promise((resolve, reject) => ktx2.parse(bytes, resolve, reject));
  return parsed;
}

/** @param {URL} url */
export async function loadTexture(url) {
  const image = await loadImage(url);
  if (image instanceof THREE.Texture) return image;
  return Object.assign(new THREE.Texture(image), { flipY: false, needsUpdate: true });
}

/** On a web target the six faces are one strip. @param {string} path */
export async function loadCube(path) {
  const strip = await loadImage(urlOf(path));
  if (strip instanceof THREE.Texture) return strip;
  const side = Math.min(strip.width, strip.height);
  const [across, down] = strip.width > side ? [side, 0] : [0, side];
  const faces = [0, 1, 2, 3, 4, 5].map((i) => createImageBitmap(strip, i * across, i * down, side, side));
  const cube = new THREE.CubeTexture(await Promise.all(faces));
  return Object.assign(cube, { colorSpace: THREE.SRGBColorSpace, needsUpdate: true });
}
