// The page's one model viewer. It outlives each drawing of the view, and so do the camera and the choices.
import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { counted, number } from "./format.js";
import { loadModel } from "./model_file.js";
import { Player } from "./model_player.js";
import { cameraFor, draw } from "./model_studio.js";
import { el, facts, fill } from "./widgets.js";

/** @import {Model} from "./model_file.js" */

const TEXTURE_SIDE = 2048;
const [TURN, PAN_PIXELS, ZOOM] = [Math.PI / 12, 24, 0.85];
const HELP = "Drag or arrows: turn · with Shift: move · wheel or + −: zoom";
const ARROWS = new Map([["ArrowLeft", [-1, 0]], ["ArrowRight", [1, 0]], ["ArrowUp", [0, -1]], ["ArrowDown", [0, 1]]]);

/** @type {{path: string, model: Model, camera: THREE.PerspectiveCamera} | undefined} */
let shown;
let newestLoad = 0;
let frame = 0;

const canvas = el("canvas", { id: "model-canvas", tabIndex: 0, role: "application", ariaLabel: `The model. ${HELP}` });
const stage = el("div", "stage", canvas, el("span", "dim", HELP),
  el("button", { id: "model-reset", onclick: resetCamera }, "Reset view"));
const levels = el("select", { id: "model-level", ariaLabel: "Level of detail", onchange: showLevel });
const wireframe = el("input", { id: "model-wireframe", type: "checkbox", onchange: requestFrame });
const player = new Player(requestFrame);
const tools = el("div", "bar", levels, el("label", "", wireframe, "Wireframe"));
const picture = el("div", "drawing", stage, player.element, tools);
const faults = el("div", { className: "faults", role: "status" });
const counts = el("div");
const viewer = el("div", "model-viewer", picture, faults, counts);

const orbit = new OrbitControls(new THREE.PerspectiveCamera(), canvas);
orbit.cursorStyle = "grab";
orbit.addEventListener("change", requestFrame);

/** @param {unknown[]} list Texts, or what was thrown. */
function showFaults(list) {
  fill(faults, list.map((fault) => el("p", "", fault instanceof Error ? fault.message : String(fault))));
}

function requestFrame() {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    if (!shown || canvas.clientWidth === 0) return;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.ceil(side * Math.min(devicePixelRatio, 2)));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    player.pose();
    try {
      draw(shown.model, shown.camera, canvas, wireframe.checked);
    } catch (error) {
      picture.hidden = true;
      showFaults([error, ...shown.model.faults]);
    }
    if (player.isPlaying) requestFrame();
  });
}

function resetCamera() {
  if (!shown) return;
  const { center, radius } = shown.model.bounds;
  orbit.object = cameraFor(shown.model, shown.camera);
  orbit.target.copy(center);
  Object.assign(orbit, { minDistance: radius / 50, maxDistance: radius * 100 }).update();
  requestFrame();
}

function showLevel() {
  if (!shown) return;
  const { model } = shown;
  const { triangles, calls, materials, bones } = model.levels[levels.selectedIndex];
  const size = model.box.getSize(new THREE.Vector3()).toArray();
  model.showLevel(levels.selectedIndex);
  fill(counts, [facts([["Triangles", number(triangles)], ["Draw calls", number(calls)], ["Materials", number(materials)],
    ["Textures", model.textures > 0 && number(model.textures)], ["Bones", bones > 0 && number(bones)],
    ["Size", size.map((side) => side.toLocaleString("en", { maximumSignificantDigits: 3 })).join(" × ")]])]);
  requestFrame();
}

/** @param {string} path @param {Model} model */
function take(path, model) {
  const last = shown?.path === path ? shown : undefined;
  // A model that has been scaled or moved much might be out of the old camera's sight.
  const { center, radius } = model.bounds;
  const isInPlace = last && last.model.bounds.center.distanceTo(center) < radius
    && Math.abs(Math.log2(last.model.bounds.radius / radius)) < 1;
  shown?.model.release();
  shown = { path, model, camera: last?.camera ?? cameraFor(model) };
  if (!isInPlace) resetCamera();
  if (!last) canvas.getContext("2d")?.reset();

  const level = last ? Math.min(levels.selectedIndex, model.levels.length - 1) : 0;
  fill(levels, model.levels.map(({ triangles }, i) => el("option", "", `LOD ${i} · ${counted(triangles, "triangle")}`)));
  Object.assign(levels, { selectedIndex: level, hidden: model.levels.length === 1 });
  player.take(model, Boolean(last));
  picture.hidden = model.levels[0].calls === 0;
  showFaults(picture.hidden ? ["Its scene has nothing to draw."] : model.faults);
  showLevel();
}

canvas.addEventListener("keydown", (event) => {
  const [across, down] = ARROWS.get(event.key) ?? [];
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "+" || event.key === "=") orbit.dollyIn(ZOOM);
  else if (event.key === "-") orbit.dollyOut(ZOOM);
  else if (across === undefined) return;
  else if (event.shiftKey) orbit.pan(across * PAN_PIXELS, down * PAN_PIXELS);
  else if (across) orbit.rotateLeft(across * TURN);
  else orbit.rotateUp(down * TURN);
  event.preventDefault();
});

// It also tells when the viewer leaves the page, and comes back.
new ResizeObserver(() => (viewer.isConnected ? requestFrame() : shown?.model.release())).observe(viewer);

/**
 * A model that is showing stays until its new version, and that of its textures, has loaded.
 * @param {{path: string, compiled: Compiled, target?: string}} asset @returns {Promise<Child[]>}
 */
export async function showModel({ path, compiled, target }) {
  const load = ++newestLoad;
  const loading = loadModel(compiled, { side: TEXTURE_SIDE, target }).then((model) => {
    if (load === newestLoad) take(path, model);
  });
  if (shown?.path === path) loading.catch((error) => load === newestLoad && showFaults(["This is an older version, as the new one did not load:", error]));
  else await loading;
  return load === newestLoad ? [viewer] : [];
}
