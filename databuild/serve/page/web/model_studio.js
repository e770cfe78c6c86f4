// The page's one WebGL context, and its lights. Each picture is copied from it to a plain canvas.
import * as THREE from "three";

/** @import {Model} from "./model_file.js" */

const FIELD_OF_VIEW = 30;
const MARGIN = 1.05;
const SKY_SIDE = 64;
/** glTF's models face +Z. */
const FIRST_VIEW = new THREE.Vector3(0.6, 0.45, 1).normalize();
const WIRES = new THREE.MeshBasicMaterial({ color: 0x12b5a0, wireframe: true, toneMapped: false });

/** @type {ReturnType<typeof makeStudio> | undefined} */
let studio;

/** What metals reflect, and the light in the shade: grey, and brighter above. @param {THREE.WebGLRenderer} renderer */
function makeSky(renderer) {
  const greys = [40, 50, 75, 150, 170, 190];
  const pixels = Uint8Array.from(greys.flatMap((grey) => [grey, grey, grey, 255]));
  const gradient = Object.assign(new THREE.DataTexture(pixels, 1, greys.length),
    { minFilter: THREE.LinearFilter, magFilter: THREE.LinearFilter, needsUpdate: true });
  const { texture } = new THREE.WebGLCubeRenderTarget(SKY_SIDE).fromEquirectangularTexture(renderer, gradient);
  gradient.dispose();
  // It is smooth enough for every roughness. Letting three.js blur it takes five seconds where there is no GPU.
  return Object.assign(texture, { isPMREMTexture: true, mipmaps: [{ width: SKY_SIDE, height: SKY_SIDE }] });
}

function makeStudio() {
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("webgl2", { antialias: true });
  if (!context) throw new Error("This browser has no WebGL 2, so the model cannot be drawn.");
  const renderer = new THREE.WebGLRenderer({ canvas, context });
  renderer.setClearAlpha(0);
  renderer.autoClear = false;
  renderer.toneMapping = THREE.NeutralToneMapping;

  const scene = new THREE.Scene();
  scene.environment = makeSky(renderer);
  const lamp = new THREE.DirectionalLight(0xffffff, 1.6);
  scene.add(lamp);
  return { renderer, scene, lamp };
}

/** One that sees all of the model, from any side, in a picture that is no taller than wide. @param {Model} model */
export function cameraFor({ bounds }, camera = new THREE.PerspectiveCamera(FIELD_OF_VIEW)) {
  const distance = MARGIN * bounds.radius / Math.sin(THREE.MathUtils.degToRad(camera.fov / 2));
  camera.position.copy(bounds.center).addScaledVector(FIRST_VIEW, distance);
  camera.lookAt(bounds.center);
  return camera;
}

/**
 * Throws when there is no WebGL.
 * @param {Model} model @param {THREE.PerspectiveCamera} camera @param {HTMLCanvasElement} canvas
 */
export function draw({ root, bounds }, camera, canvas, wireframe = false) {
  if (studio?.renderer.getContext().isContextLost()) studio.renderer.dispose();
  if (!studio || studio.renderer.getContext().isContextLost()) studio = makeStudio();
  const { renderer, scene, lamp } = studio;
  const { width, height } = canvas;
  if (renderer.domElement.width !== width || renderer.domElement.height !== height) renderer.setSize(width, height, false);

  // An animation may carry the model far outside its bounds.
  const reach = camera.position.distanceTo(bounds.center) + bounds.radius;
  Object.assign(camera, { aspect: width / height, near: reach / 500, far: reach * 100 }).updateProjectionMatrix();
  // Over the viewer's left shoulder, so that no side of the model is dark.
  lamp.position.set(-0.5, 0.9, 0.8).applyQuaternion(camera.quaternion);
  scene.add(root);
  renderer.clear();
  for (const material of wireframe ? [null, WIRES] : [null]) {
    scene.overrideMaterial = material;
    renderer.render(scene, camera);
  }
  scene.remove(root);

  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.clearRect(0, 0, width, height);
  context.drawImage(renderer.domElement, 0, 0);
}
