// A compiled GLB as three.js objects, with its compiled textures and its levels of detail.
import * as THREE from "three";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { blobUrl, request } from "./server.js";
import { texturePixels } from "./thumbnail.js";

/** @import {GLTF, GLTFLoaderPlugin, GLTFParser} from "three/addons/loaders/GLTFLoader.js" */
/** @typedef {{side: number, target?: string}} TextureOptions */

/** For all of a model's textures together. */
const MOST_TEXELS = 32 << 20;

/** Takes the place of the loader's own ways to an image, as few browsers can show both BC and ASTC. */
class CompiledTextures {
  name = "DATABUILD_textures";
  /** @type {Map<number, Promise<THREE.Texture | null>>} */
  images = new Map();
  /** @type {string[]} */
  faults = [];

  /** @param {GLTFParser} parser @param {TextureOptions} options */
  constructor(parser, { side, target }) {
    const { images = [], textures = [] } = parser.json;
    while (images.length * side * side > MOST_TEXELS) side /= 2;
    this.parser = parser;
    this.options = { side, target };
    for (const texture of textures) {
      const { KHR_texture_basisu: ktx2, EXT_texture_webp: webp, EXT_texture_avif: avif } = texture.extensions ?? {};
      texture.source = ktx2?.source ?? webp?.source ?? texture.source ?? avif?.source;
      delete texture.extensions;
    }
  }

  /** @param {number} index @returns {Promise<THREE.Texture | null>} */
  async loadImage(index) {
    const { uri, name = `image ${index}`, bufferView, extras } = this.parser.json.images?.[index] ?? {};
    try {
      // Only an image that the builder cannot read, such as an AVIF, stays in the GLB.
      const image = bufferView === undefined ? await texturePixels(extras?.guid, this.options)
        : await createImageBitmap(new Blob([await this.parser.getDependency("bufferView", bufferView)]),
          { premultiplyAlpha: "none", colorSpaceConversion: "none" });
      return Object.assign(new THREE.Texture(image), { anisotropy: 8, needsUpdate: true });
    } catch (error) {
      this.faults.push(`Drawn without ${uri ? decodeURIComponent(uri) : name}: ${/** @type {Error} */ (error).message}`);
      return null;
    }
  }

  /** @param {number} index */
  async loadTexture(index) {
    const { source } = this.parser.json.textures[index];
    if (!this.images.has(source)) this.images.set(source, this.loadImage(source));
    const image = await this.images.get(source);
    /** @type {any} */
    const loader = { load: (/** @type {string} */ _, /** @type {Function} */ loaded) => loaded(image) };
    return image && this.parser.loadTextureImage(index, source, loader);
  }
}

/**
 * Puts each lower level of MSFT_lod, which three.js does not read, beside the node that it stands in for.
 * @param {GLTFParser} parser @returns {Promise<THREE.Object3D[][]>} Each such node, and then its levels.
 */
async function loadLevels(parser) {
  /** @type {{extensions?: {MSFT_lod?: {ids: number[]}}}[]} */
  const nodes = parser.json.nodes ?? [];
  const lists = nodes.flatMap(({ extensions }, i) => (extensions?.MSFT_lod ? [[i, ...extensions.MSFT_lod.ids]] : []));
  const chains = await Promise.all(lists.map((ids) => Promise.all(ids.map((id) => parser.getDependency("node", id)))));
  for (const [full, ...lower] of chains) for (const level of lower) full.parent?.add(level);
  return chains.filter(([full]) => full.parent);
}

/** @param {THREE.Object3D} node @returns {node is THREE.Mesh<THREE.BufferGeometry, THREE.Material>} Points and lines too. */
function isDrawn(node) {
  return "material" in node;
}

export class Model {
  /** @param {GLTF} gltf @param {THREE.Object3D[][]} chains @param {CompiledTextures} textures */
  constructor({ scene, animations, parser }, chains, textures) {
    this.root = scene;
    this.clips = animations;
    this.chains = chains;
    this.textures = textures.images.size;
    /** @type {string[]} */
    const ignored = (parser.json.extensionsUsed ?? []).filter(
      (/** @type {string} */ name) => name !== "MSFT_lod" && !parser.extensions[name]);
    /** How the picture falls short of the model. */
    this.faults = [...textures.faults.sort(), ...ignored.map((name) => `Drawn without ${name}, which three.js does not read.`)];

    scene.traverse((node) => {
      // The lights of a source are seldom in units that suit another renderer.
      if (node instanceof THREE.Light) node.layers.disableAll();
      // A skin's bounds hold only for the pose that they were measured in.
      if (node instanceof THREE.SkinnedMesh) node.frustumCulled = false;
      // A wireframe goes in front of the faces, and leaves points and lines alone.
      if (isDrawn(node)) Object.assign(node.material, { polygonOffset: true, polygonOffsetFactor: 1, polygonOffsetUnits: 1,
        allowOverride: node instanceof THREE.Mesh });
    });
    const levels = chains.reduce((most, chain) => Math.max(most, chain.length), 1);
    this.levels = Array.from({ length: levels }, (_, level) => {
      this.showLevel(level);
      return this.#count();
    });
    this.showLevel(0);
    scene.updateMatrixWorld(true);
    this.box = new THREE.Box3().setFromObject(scene, true);
    this.bounds = this.box.getBoundingSphere(new THREE.Sphere());
    if (!(this.bounds.radius > 0)) this.bounds.radius = 1;
  }

  /** A node with fewer levels shows its last. @param {number} level */
  showLevel(level) {
    for (const chain of this.chains)
      chain.forEach((node, i) => { node.visible = i === Math.min(level, chain.length - 1); });
  }

  /** What a frame draws, so a mesh counts each time that it is shown. */
  #count() {
    let [triangles, calls] = [0, 0];
    const [materials, bones] = [new Set(), new Set()];
    this.root.traverseVisible((node) => {
      if (!isDrawn(node) || !node.geometry.attributes.position) return;
      const { count } = node.geometry.index ?? node.geometry.attributes.position;
      if (node instanceof THREE.Mesh) triangles += Math.floor(count / 3) * node.count;
      if (node instanceof THREE.SkinnedMesh) for (const bone of node.skeleton?.bones ?? []) bones.add(bone);
      materials.add(node.material);
      ++calls;
    });
    return { triangles, calls, materials: materials.size, bones: bones.size };
  }

  /** Frees what it holds on the GPU. It can be drawn again. */
  release() {
    this.root.traverse((node) => {
      if (!isDrawn(node)) return;
      node.geometry.dispose();
      node.material.dispose();
      for (const value of Object.values(node.material)) if (value instanceof THREE.Texture) value.dispose();
      if (node instanceof THREE.SkinnedMesh) node.skeleton?.dispose();
      if (node instanceof THREE.InstancedMesh) node.dispose();
    });
  }
}

/** @param {Compiled} compiled @param {TextureOptions} options */
export async function loadModel(compiled, options) {
  const glb = await (await request(blobUrl(compiled))).arrayBuffer();
  /** @type {CompiledTextures | undefined} */
  let textures;
  const gltf = await new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).register((parser) => {
    // Other scenes would take nodes from the one that is shown.
    const { json } = parser;
    Object.assign(json, { scenes: [json.scenes?.[json.scene ?? 0] ?? {}], scene: 0 });
    textures = new CompiledTextures(parser, options);
    return /** @type {GLTFLoaderPlugin} */ (textures);
  }).parseAsync(glb, "");
  return new Model(gltf, await loadLevels(gltf.parser), /** @type {CompiledTextures} */ (textures));
}
