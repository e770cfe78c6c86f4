// A model's picture, framed by its own bounds, as stock Babylon.js draws it.
import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { Engine } from "@babylonjs/core/Engines/engine.js";
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { AppendSceneAsync } from "@babylonjs/core/Loading/sceneLoader.js";
import { Color4 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { MeshoptCompression } from "@babylonjs/core/Meshes/Compression/meshoptCompression.js";
import { Scene } from "@babylonjs/core/scene.js";
import "@babylonjs/core/Loading/loadingScreen.js";
import "@babylonjs/loaders/glTF/2.0/index.js";

// Its default is on a CDN.
MeshoptCompression.Configuration.decoder.url = "/node_modules/meshoptimizer/meshopt_decoder.cjs";

const canvas = Object.assign(document.createElement("canvas"), { width: 256, height: 256 });
const engine = new Engine(canvas, false, { preserveDrawingBuffer: true });

export async function render(url) {
  const scene = new Scene(engine);
  scene.clearColor = new Color4(0, 0, 0, 0);
  await AppendSceneAsync(url, scene, { pluginOptions: { gltf: { animationStartMode: 0 } } });
  const { min, max } = scene.getWorldExtends((mesh) => mesh.getTotalVertices() > 0);
  const radius = Vector3.Distance(min, max) / 2;
  const camera = new ArcRotateCamera("", 2.2, 1.1, radius * 2.6, Vector3.Center(min, max), scene);
  camera.minZ = radius;
  new HemisphericLight("", Vector3.Up(), scene).intensity = 0.4;
  new DirectionalLight("", new Vector3(-0.3, -0.6, -1), scene).intensity = 2;
  await scene.whenReadyAsync();
  scene.render();
  const result = { picture: canvas.toDataURL(), error: engine.getError() };
  scene.dispose();
  return result;
}
