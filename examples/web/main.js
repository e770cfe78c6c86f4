// Shows scene.json with stock three.js.
import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { RoomEnvironment } from "three/addons/environments/RoomEnvironment.js";
import { clone } from "three/addons/utils/SkeletonUtils.js";
import { get, ktx2, loadCube, loadModel, server, urlOf } from "./files.js";
import { loadFont, translate, write } from "./text.js";

/** @typedef {[number, number, number]} Point */
/** @typedef {{model: string, at: Point, turn: number}} Prop */
/** @typedef {{strings: string, key: string, at: Point, size: number}} Sign */
/** @typedef {{sky: string, sun: number, font: string, props: Prop[], signs: Sign[]}} Description */

const renderer = new THREE.WebGLRenderer({ antialias: true });
renderer.shadowMap.enabled = true;
renderer.toneMapping = THREE.NeutralToneMapping;
document.body.append(renderer.domElement);
ktx2.detectSupport(renderer);

const scene = new THREE.Scene();
scene.environment = new THREE.PMREMGenerator(renderer).fromScene(new RoomEnvironment()).texture;
scene.environmentIntensity = 0.45;
const sun = new THREE.DirectionalLight(0xfff2dd);
sun.position.set(-3, 6, 4);
sun.castShadow = true;
sun.shadow.normalBias = 0.03;
sun.shadow.mapSize.setScalar(2048);
const props = new THREE.Group();
scene.add(sun, props);

const camera = new THREE.PerspectiveCamera(35);
camera.position.set(4.2, 4.2, 8.6);
const controls = new OrbitControls(camera, renderer.domElement);
controls.target.y = 0.7;
controls.update();

function draw() {
  camera.aspect = innerWidth / innerHeight;
  camera.updateProjectionMatrix();
  renderer.setSize(innerWidth, innerHeight);
  renderer.render(scene, camera);
}

/** @param {THREE.Object3D} node */
function release(node) {
  if (!(node instanceof THREE.Mesh)) return;
  node.geometry.dispose();
  const maps = [...Object.values(node.material), node.material.uniforms?.page.value];
  for (const map of maps) if (map instanceof THREE.Texture) map.dispose();
  node.material.dispose();
}

async function load() {
  /** @type {Description} */
  const description = await (await get(urlOf("scene.json"))).json();
  const paths = [...new Set(description.props.map((prop) => prop.model))];
  const [sky, font, models, texts] = await Promise.all([
    loadCube(description.sky),
    loadFont(description.font),
    Promise.all(paths.map(loadModel)),
    Promise.all(description.signs.map((sign) => translate(sign.strings, sign.key))),
  ]);
  props.traverse(release);
  props.clear();
  for (const prop of description.props) {
    const copy = clone(models[paths.indexOf(prop.model)]);
    copy.position.set(...prop.at);
    copy.rotation.y = THREE.MathUtils.degToRad(prop.turn);
    props.add(copy);
  }
  description.signs.forEach((sign, i) => {
    const line = write(font, texts[i]);
    line.position.set(...sign.at);
    line.scale.multiplyScalar(sign.size);
    props.add(line);
  });
  if (scene.background instanceof THREE.Texture) scene.background.dispose();
  scene.background = sky;
  sun.intensity = description.sun;
  draw();
  document.body.dataset.loaded = "";
}

/** The last good scene stays behind the message. @param {unknown} error */
function show(error) {
  const line = document.getElementById("error");
  if (line) line.textContent = String(error);
}

// The server answers when a save has been built. Only the files that changed are sent again.
async function follow() {
  for (let status = { version: "", manifest: "" }; ; ) {
    try {
      const next = await (await get(`${server}/status?after=${status.version}&wait=30`)).json();
      const changed = next.manifest !== status.manifest;
      status = next;
      if (changed) await load();
      const fault = next.diagnostics.at(-1);
      show(fault?.severity === "error" ? `${fault.path}: ${fault.message}` : "");
    } catch (error) {
      show(error);
      await new Promise((resume) => setTimeout(resume, 1000));
    }
  }
}

controls.addEventListener("change", draw);
addEventListener("resize", draw);
(server ? follow() : load()).catch(show);
