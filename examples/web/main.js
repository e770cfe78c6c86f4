// Shows scene.json with stock three.js: from ./export/, or from a server with ?serve=URL.
import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { RoomEnvironment } from "three/addons/environments/RoomEnvironment.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { KTX2Loader } from "three/addons/loaders/KTX2Loader.js";

/** @typedef {{model: string, at: [number, number, number], turn: number}} Prop */
/** @typedef {{sky: string, sun: number, props: Prop[]}} Description */

const server = new URLSearchParams(location.search).get("serve");
const assets = server ? `${server}/assets/` : "export/";

const renderer = new THREE.WebGLRenderer({ antialias: true });
renderer.shadowMap.enabled = true;
renderer.toneMapping = THREE.NeutralToneMapping;
document.body.append(renderer.domElement);
const loader = new GLTFLoader().setKTX2Loader(new KTX2Loader().detectSupport(renderer));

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
camera.position.set(4.2, 4.2, 7.4);
const controls = new OrbitControls(camera, renderer.domElement);

function draw() {
  camera.aspect = innerWidth / innerHeight;
  camera.updateProjectionMatrix();
  renderer.setSize(innerWidth, innerHeight);
  renderer.render(scene, camera);
}

/** @param {string} url */
async function getJson(url) {
  const reply = await fetch(url);
  if (!reply.ok) throw new Error(`${url}: ${reply.status}`);
  return reply.json();
}

/** @param {string} path */
async function loadModel(path) {
  const file = path.toLowerCase().endsWith(".glb") ? path : `${path}.glb`;
  const model = await loader.loadAsync(assets + file.split("/").map(encodeURIComponent).join("/"));
  model.scene.traverse((node) => (node.castShadow = node.receiveShadow = true));
  return model.scene;
}

/** @param {THREE.Object3D} node */
function release(node) {
  if (!(node instanceof THREE.Mesh)) return;
  node.geometry.dispose();
  for (const map of Object.values(node.material)) if (map instanceof THREE.Texture) map.dispose();
  node.material.dispose();
}

async function load() {
  /** @type {Description} */
  const description = await getJson(`${assets}scene.json`);
  const paths = [...new Set(description.props.map((prop) => prop.model))];
  const models = await Promise.all(paths.map(loadModel));
  props.traverse(release);
  props.clear();
  for (const prop of description.props) {
    const copy = models[paths.indexOf(prop.model)].clone();
    copy.position.set(...prop.at);
    copy.rotation.y = THREE.MathUtils.degToRad(prop.turn);
    props.add(copy);
  }
  scene.background = new THREE.Color(description.sky);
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
      const next = await getJson(`${server}/status?after=${status.version}&wait=30`);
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
