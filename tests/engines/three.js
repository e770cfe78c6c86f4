// A model's picture, framed by its own bounds, as stock three.js draws it.
import * as THREE from "three";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { KTX2Loader } from "three/addons/loaders/KTX2Loader.js";

const renderer = new THREE.WebGLRenderer({ alpha: true, preserveDrawingBuffer: true });
renderer.setSize(256, 256);
const loader = new GLTFLoader().setKTX2Loader(new KTX2Loader().detectSupport(renderer));
loader.setMeshoptDecoder(MeshoptDecoder);

export async function render(url) {
  const model = (await loader.loadAsync(url)).scene;
  const bounds = new THREE.Box3().setFromObject(model, true).getBoundingSphere(new THREE.Sphere());
  const camera = new THREE.PerspectiveCamera(40, 1, bounds.radius, bounds.radius * 5);
  camera.position.set(1, 0.8, 1.4).setLength(bounds.radius * 2.9).add(bounds.center);
  camera.lookAt(bounds.center);
  const sun = new THREE.DirectionalLight(0xffffff, 2.5);
  sun.position.set(-0.3, 0.6, 1);
  renderer.render(new THREE.Scene().add(model, sun, new THREE.AmbientLight(0xffffff, 0.8)), camera);
  return { picture: renderer.domElement.toDataURL(), error: renderer.getContext().getError() };
}
