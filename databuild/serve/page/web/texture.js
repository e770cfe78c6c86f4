// A compiled texture beside its source, by mip, channel, layer and face.
import { chooser, slider } from "./controls.js";
import { bytes, counted } from "./format.js";
import { Picture, readTiles } from "./picture.js";
import { canvasOf, readPixels } from "./pixels.js";
import { get } from "./server.js";
import { el, facts, fill, note, toast } from "./widgets.js";

const ZOOMS = [0, 1, 2, 4, 8, 16];
const FACES = ["+X", "−X", "+Y", "−Y", "+Z", "−Z"];
// Each face's column and row, as in a source of 4:3.
const CROSS = [[2, 1], [0, 1], [1, 0], [1, 2], [1, 1], [3, 1]];
const WHOLE_SIDE = 1024;

/** A face of -1 is all of them. @param {string} guid */
const firstChoice = (guid) =>
  ({ guid, channels: "", level: 0, layer: 0, face: -1, stops: 0, camera: { zoom: 0, x: 0.5, y: 0.5, wipe: 0.5 } });
/** @typedef {ReturnType<typeof firstChoice>} Choice */
// It outlasts saves and changes of target.
let lastChoice = firstChoice("");

/** @param {Extent} extent */
const sized = ({ width, height }) => `${width} × ${height}`;

/** @param {string} stored */
function channelViews(stored) {
  return [...stored === "rgba" ? ["rgba"] : [], ...stored === "r" ? [] : ["rgb"], ...stored];
}

/** Over the channels that are shown. @param {NonNullable<TextureFacts["source"]>} source @param {string} channels */
export function errorOf({ error }, channels) {
  const shown = [...channels].flatMap((name) => error.channels[name] ?? []);
  const square = shown.reduce((sum, each) => sum + each.mean_square, 0) / shown.length;
  const largest = Math.max(...shown.map((each) => each.largest));
  const measure = square === 0 ? "None" : `${(10 * Math.log10(255 ** 2 / square)).toFixed(1)} dB PSNR, at most ${largest} of 255`;
  return error.sampled ? `${measure} (sampled)` : measure;
}

/** @param {Previewed} texture @param {TextureFacts} found @param {string} channels */
function summary({ facts: made, compiled }, { source }, channels) {
  const shape = [sized(/** @type {Extent} */ ({ width: made.width, height: made.height })),
    made.faces === FACES.length && "cube", made.layers !== 1 && `${made.layers} layers`, counted(Number(made.mips), "mip")];
  const meaning = made.normal_map ? "normal map" : made.color_space === "srgb" ? "sRGB" : "linear";
  return facts([
    ["Format", [made.format, meaning, made.has_alpha && "with alpha"].filter(Boolean).join(" · ")],
    ["Size", shape.filter(Boolean).join(" · ")],
    ["Bytes", compiled && bytes(compiled.bytes)],
    ["Error", source && errorOf(source, channels)],
    ["Source", source && `${sized(source)} · ${bytes(source.bytes)}`],
  ]);
}

/** @param {Previewed} texture @param {TextureFacts} found @param {Choice} choice */
function tilesOf({ guid, target, facts: made }, { levels, source }, { channels, level, layer, face, stops }) {
  const faces = Number(made.faces);
  const cells = faces > 1 && face < 0
    ? CROSS.map(([column, row], i) => ({ image: layer * faces + i, column, row }))
    : [{ image: layer * faces + (faces > 1 ? face : 0), column: 0, row: 0 }];
  const side = cells.length > 1 ? WHOLE_SIDE / 4 : WHOLE_SIDE;
  /** @param {string} of @param {string} name @param {Level} shown @returns {import("./picture.js").Version} */
  const version = (of, name, shown) => ({
    ...shown, name,
    read: async (image, area) =>
      canvasOf(await readPixels({ path: guid, target, of, level: shown.level, stops, image, ...area ?? { side } }), channels),
  });
  const compiled = version("compiled", `Compiled · ${made.format}`, levels[level]);
  return readTiles(source ? [version("source", "Source", source.compared), compiled] : [compiled], cells);
}

/** @param {string[]} views @param {Choice} choice @param {() => void} changed */
function channelSwitch(views, choice, changed) {
  const buttons = views.map((channels) => el("button", {
    id: `preview-${channels}`, ariaPressed: String(channels === choice.channels),
    onclick: () => {
      choice.channels = channels;
      buttons.forEach((button, i) => { button.ariaPressed = String(views[i] === channels); });
      changed();
    },
  }, channels.toUpperCase()));
  return views.length > 1 && el("div", { className: "switch", role: "group", ariaLabel: "Channels" }, ...buttons);
}

/**
 * @param {Previewed} texture One that has compiled.
 * @param {(picture: Picture) => Child[]} [extend] May draw over the picture, and gives controls to add.
 * @returns {Promise<Child[]>}
 */
export async function texturePreview(texture, extend = () => []) {
  const { guid, target, facts: made } = texture;
  const choice = lastChoice = lastChoice.guid === guid ? lastChoice : firstChoice(guid);
  choice.level = Math.min(choice.level, Number(made.mips) - 1);
  choice.layer = Math.min(choice.layer, Number(made.layers) - 1);
  /** @returns {Promise<TextureFacts>} */
  const measure = () => get("/api/texture", { path: guid, target, level: choice.level, stops: choice.stops });
  const first = await measure();
  if (first.levels.length === 0)
    return [note(`This ${made.format} file reaches the game as it is, and cannot be decoded here.`), summary(texture, first, "")];
  const views = channelViews(first.channels);
  if (!views.includes(choice.channels)) choice.channels = views[0];

  const picture = new Picture(choice.camera);
  const below = el("div", "measures");
  let newest = 0;
  /** @param {Promise<TextureFacts> | TextureFacts} measured */
  const load = async (measured) => {
    const [turn, asked] = [++newest, { ...choice }];
    picture.element.ariaBusy = "true";
    const found = await measured;
    const tiles = await tilesOf(texture, found, asked);
    if (turn !== newest) return;
    picture.show(tiles);
    picture.element.ariaBusy = "false";
    fill(below, [summary(texture, found, asked.channels),
      !found.source && note("The source is too large for the project's memory budget, so it is not compared.")]);
  };
  /** @param {Partial<Choice>} [change] */
  const choose = (change) => {
    Object.assign(choice, change);
    load(measure()).catch(toast);
  };
  await load(first);

  const layers = Array.from({ length: Number(made.layers) }, (_, i) => String(i));
  return [el("div", "bar",
    channelSwitch(views, choice, choose),
    chooser("Mip", first.levels.map((each) => `${each.level} · ${sized(each)}`), choice.level, (level) => choose({ level })),
    chooser("Layer", layers, choice.layer, (layer) => choose({ layer })),
    made.faces === FACES.length && chooser("Face", ["All", ...FACES], choice.face + 1, (i) => choose({ face: i - 1 })),
    chooser("Zoom", ZOOMS.map((zoom) => (zoom ? `${zoom * 100}%` : "Fit")), ZOOMS.indexOf(choice.camera.zoom), (i) => {
      choice.camera.zoom = ZOOMS[i];
      picture.paint();
    }),
    (first.hdr || choice.stops !== 0) && slider("Exposure", { min: -10, max: 10, value: choice.stops, unit: "EV" }, (stops) => choose({ stops })),
    ...extend(picture)),
  picture.element, below];
}
