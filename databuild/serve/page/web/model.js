// A compiled GLB's facts, and its scene at rest, flat-shaded. Dragging turns it.
import { number } from "./format.js";
import { el, facts, note } from "./widgets.js";

const MOST_TRIANGLES = 50_000;
const [WIDTH, HEIGHT] = [520, 340];
/** By glTF's component type. */
const ARRAYS = new Map(Object.entries({
  5120: Int8Array, 5121: Uint8Array, 5122: Int16Array, 5123: Uint16Array, 5125: Uint32Array, 5126: Float32Array,
}));

/**
 * @param {any} gltf @param {ArrayBuffer} buffer @param {number} index
 * @returns {(element: number, component?: number) => number}
 */
function reader(gltf, buffer, index) {
  const { bufferView, byteOffset = 0, componentType, type, normalized } = gltf.accessors[index];
  const view = gltf.bufferViews[bufferView];
  if (!view) return () => 0;
  const Values = ARRAYS.get(String(componentType)) ?? Float32Array;
  const size = Values.BYTES_PER_ELEMENT;
  const values = new Values(buffer, (view.byteOffset ?? 0) + byteOffset, Math.floor((view.byteLength - byteOffset) / size));
  const stride = view.byteStride ? view.byteStride / size : type === "SCALAR" ? 1 : 3;
  const scale = normalized ? 2 ** (size * 8 - (componentType % 2 ? 0 : 1)) - 1 : 1;
  return (element, component = 0) => values[element * stride + component] / scale;
}

/** @param {any} node */
function localMatrix({ matrix, translation = [0, 0, 0], rotation = [0, 0, 0, 1], scale = [1, 1, 1] }) {
  if (matrix) return new DOMMatrix(matrix);
  const [x, y, z, w] = rotation;
  return new DOMMatrix().translate(...translation)
    .rotateAxisAngle(x, y, z, Math.atan2(Math.hypot(x, y, z), w) * 360 / Math.PI).scale(...scale);
}

/** Three corners for each triangle. @param {any} gltf @param {ArrayBuffer} buffer */
function cornersOf(gltf, buffer) {
  /** @type {DOMPoint[]} */
  const corners = [];
  const pending = (gltf.scenes?.[gltf.scene ?? 0]?.nodes ?? []).map(
    (/** @type {number} */ index) => [index, new DOMMatrix()]);
  for (const [index, parent] of pending) {
    const node = gltf.nodes[index];
    const matrix = parent.multiply(localMatrix(node));
    for (const child of node.children ?? []) pending.push([child, matrix]);
    for (const { attributes, indices, mode = 4 } of gltf.meshes?.[node.mesh]?.primitives ?? []) {
      if (mode !== 4 || attributes.POSITION === undefined) continue;
      const position = reader(gltf, buffer, attributes.POSITION);
      const vertexAt = indices === undefined ? Number : reader(gltf, buffer, indices);
      const { count } = gltf.accessors[indices ?? attributes.POSITION];
      for (let i = 0; i < count - count % 3 && corners.length < MOST_TRIANGLES * 3; ++i) {
        const [x, y, z] = [0, 1, 2].map((axis) => position(vertexAt(i), axis));
        corners.push(matrix.transformPoint({ x, y, z }));
      }
    }
  }
  return corners;
}

/** @param {HTMLCanvasElement} canvas @param {DOMPoint[]} corners @param {DOMMatrix} view */
function paint(canvas, corners, view) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const faces = [];
  for (let i = 0; i < corners.length; i += 3) {
    const [a, b, c] = corners.slice(i, i + 3).map((corner) => view.transformPoint(corner));
    faces.push({ a, b, c, depth: a.z + b.z + c.z });
  }
  context.clearRect(0, 0, WIDTH, HEIGHT);
  context.lineJoin = "round";
  for (const { a, b, c } of faces.sort((near, far) => near.depth - far.depth)) {
    const [u, v] = [b, c].map((to) => [to.x - a.x, to.y - a.y, to.z - a.z]);
    const normal = [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]];
    const lit = Math.abs(normal[0] * -0.3 + normal[1] * -0.6 + normal[2] * 0.74) / (Math.hypot(...normal) || 1);
    context.fillStyle = context.strokeStyle = `hsl(166 32% ${22 + lit * 42}%)`;
    context.beginPath();
    for (const corner of [a, b, c]) context.lineTo(corner.x, corner.y);
    context.closePath();
    context.fill();
    context.stroke();
  }
}

/** @param {DOMPoint[]} corners */
function drawing(corners) {
  const ranges = /** @type {const} */ (["x", "y", "z"]).map((axis) => corners.reduce(
    ([low, high], corner) => [Math.min(low, corner[axis]), Math.max(high, corner[axis])], [Infinity, -Infinity]));
  const scale = HEIGHT / (Math.hypot(...ranges.map(([low, high]) => high - low)) || 1);
  const canvas = el("canvas", { className: "model", width: WIDTH, height: HEIGHT });
  let [yaw, pitch] = [-35, 22];
  const repaint = () => paint(canvas, corners, new DOMMatrix().translate(WIDTH / 2, HEIGHT / 2)
    .scale(scale, -scale, scale).rotate(pitch, 0, 0).rotate(0, yaw, 0)
    .translate(...ranges.map(([low, high]) => -(low + high) / 2)));
  canvas.onpointermove = ({ buttons, movementX, movementY }) => {
    if (!buttons) return;
    [yaw, pitch] = [yaw + movementX / 2, pitch + movementY / 2];
    repaint();
  };
  repaint();
  return canvas;
}

/** @param {ArrayBuffer} glb */
export function modelPreview(glb) {
  const length = new DataView(glb).getUint32(12, true);
  const gltf = JSON.parse(new TextDecoder().decode(new Uint8Array(glb, 20, length)));
  const isPacked = gltf.extensionsRequired?.includes("EXT_meshopt_compression");
  const corners = isPacked ? [] : cornersOf(gltf, glb.slice(28 + length));
  let [vertices, triangles] = [0, 0];
  for (const mesh of gltf.meshes ?? []) {
    for (const { attributes, indices, mode = 4 } of mesh.primitives) {
      vertices += gltf.accessors[attributes.POSITION]?.count ?? 0;
      if (mode === 4) triangles += (gltf.accessors[indices ?? attributes.POSITION]?.count ?? 0) / 3;
    }
  }
  /** @param {string} list */
  const count = (list) => gltf[list] && number(gltf[list].length);
  return [corners.length > 0 && drawing(corners),
    isPacked && note("A compressed model is not drawn. Serve a target that is not `web` to see it."),
    corners.length === MOST_TRIANGLES * 3 && note(`Only the first ${number(MOST_TRIANGLES)} triangles are drawn.`),
    facts([["Triangles", number(triangles)], ["Vertices", number(vertices)], ["Meshes", count("meshes")],
      ["Materials", count("materials")], ["Skins", count("skins")], ["Animations", count("animations")]])];
}
