// A picture to zoom into, with a wipe between two versions of it.
import { contextOf } from "./pixels.js";
import { el } from "./widgets.js";

/**
 * @typedef {{zoom: number, x: number, y: number, wipe: number}} Camera A zoom of 0 fits. The rest are shares of the whole.
 * @typedef {{image: number, column: number, row: number}} Cell Where one of a texture's images lies.
 * @typedef {Extent & {name: string, read: (image: number, area?: Box) => Promise<HTMLCanvasElement>}} Version
 *   Without an area, `read` gives a whole image, which may be scaled down.
 * @typedef {{area: Box, canvas: HTMLCanvasElement}} Detail
 * @typedef {{version: Version, cell: Cell, whole: HTMLCanvasElement, asked?: string, detail?: Detail}} Tile
 */

const STEP_PIXELS = 48;
const DETAIL_AFTER_MS = 80;
const ARROWS = new Map([["ArrowLeft", [1, 0]], ["ArrowRight", [-1, 0]], ["ArrowUp", [0, 1]], ["ArrowDown", [0, -1]]]);

/** @param {number} value @param {number} least @param {number} most */
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** @param {Version[]} versions The left one first. @param {Cell[]} cells @returns {Promise<Tile[]>} */
export function readTiles(versions, cells) {
  return Promise.all(versions.flatMap((version) =>
    cells.map(async (cell) => ({ version, cell, whole: await version.read(cell.image) }))));
}

export class Picture {
  /** Draws over it, given where it lies. @type {(context: CanvasRenderingContext2D, sheet: Box) => void} */
  overlay = () => {};
  /** @type {Tile[]} */
  #tiles = [];
  #detailTimer = 0;
  #camera;
  #tags = [el("span", "badge"), el("span", "badge end")];
  #wipe = el("input", { id: "preview-wipe", type: "range", ariaLabel: "Wipe between the source and the compiled texture" });
  #parting = el("div", "parting", el("div", "bar", ...this.#tags), this.#wipe);
  canvas = el("canvas", { id: "preview-picture", tabIndex: 0, role: "img", ariaLabel: "The texture. Arrow keys move it." });
  element = el("div", "picture", this.canvas, this.#parting);

  /** @param {Camera} camera Changed in place, so that it can outlast this. */
  constructor(camera) {
    this.#camera = camera;
    this.#wipe.oninput = () => this.#wipeTo(this.#wipe.valueAsNumber / 100);
    this.canvas.onpointerdown = this.canvas.onpointermove = (event) => {
      if (event.buttons !== 1) return;
      this.canvas.setPointerCapture(event.pointerId);
      if (camera.zoom) this.#move(event.movementX, event.movementY);
      else this.#wipeTo(clamp(event.offsetX / this.canvas.clientWidth, 0, 1));
    };
    this.canvas.onkeydown = (event) => {
      const way = ARROWS.get(event.key);
      if (!way || !camera.zoom) return;
      event.preventDefault();
      this.#move(way[0] * STEP_PIXELS, way[1] * STEP_PIXELS);
    };
    new ResizeObserver(() => this.paint()).observe(this.canvas);
  }

  /** @param {Tile[]} tiles */
  show(tiles) {
    this.#tiles = tiles;
    const versions = [...new Set(tiles.map((tile) => tile.version))];
    this.#parting.hidden = versions.length < 2;
    versions.forEach(({ name }, i) => { this.#tags[i].textContent = name; });
    this.paint();
  }

  /** Brings a place to the middle. @param {number} x @param {number} y Shares of the whole. */
  centre(x, y) {
    Object.assign(this.#camera, { x, y });
    this.paint();
  }

  /** Where all the cells together lie on the canvas, in CSS pixels. */
  sheet() {
    /** @param {(tile: Tile) => number} measure */
    const most = (measure) => Math.max(1, ...this.#tiles.map(measure));
    const [columns, rows] = [most(({ cell }) => cell.column + 1), most(({ cell }) => cell.row + 1)];
    const [across, down] = [columns * most(({ version }) => version.width), rows * most(({ version }) => version.height)];
    const { clientWidth, clientHeight } = this.canvas;
    const fit = Math.min(clientWidth / across, clientHeight / down);
    const scale = this.#camera.zoom || Math.floor(fit) || fit;
    /** @param {number} length @param {number} room @param {number} middle */
    const start = (length, room, middle) =>
      Math.round(length <= room ? (room - length) / 2 : clamp(room / 2 - middle * length, room - length, 0));
    const [width, height] = [across * scale, down * scale];
    return { x: start(width, clientWidth, this.#camera.x), y: start(height, clientHeight, this.#camera.y), width, height, columns, rows };
  }

  paint() {
    const { canvas } = this;
    const { wipe, zoom } = this.#camera;
    this.#wipe.valueAsNumber = wipe * 100;
    this.#parting.style.setProperty("--wipe", `${wipe * 100}%`);
    canvas.className = zoom ? "zoomed" : "";
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    const context = contextOf(canvas);
    context.scale(devicePixelRatio, devicePixelRatio);
    const parting = this.#parting.hidden ? canvas.clientWidth : Math.round(wipe * canvas.clientWidth);
    for (const tile of this.#tiles) {
      context.save();
      context.beginPath();
      if (tile.version === this.#tiles[0].version) context.rect(0, 0, parting, canvas.clientHeight);
      else context.rect(parting, 0, canvas.clientWidth, canvas.clientHeight);
      context.clip();
      this.#paintTile(context, tile);
      context.restore();
    }
    this.overlay(context, this.sheet());
    clearTimeout(this.#detailTimer);
    if (zoom) this.#detailTimer = setTimeout(() => this.#tiles.forEach((tile) => this.#readDetail(tile)), DETAIL_AFTER_MS);
  }

  /** Where its first pixel lies on the canvas, and how large that is. @param {Tile} tile @returns {Box} */
  #firstPixel({ cell, version }) {
    const { x, y, width, height, columns, rows } = this.sheet();
    return {
      x: x + cell.column * width / columns, y: y + cell.row * height / rows,
      width: width / columns / version.width, height: height / rows / version.height,
    };
  }

  /** @param {CanvasRenderingContext2D} context @param {Tile} tile */
  #paintTile(context, tile) {
    const pixel = this.#firstPixel(tile);
    /** @param {HTMLCanvasElement} from @param {Box} area */
    const draw = (from, { x, y, width, height }) => {
      const [left, top] = [Math.round(pixel.x + x * pixel.width), Math.round(pixel.y + y * pixel.height)];
      const [across, down] = [Math.ceil(width * pixel.width), Math.ceil(height * pixel.height)];
      context.imageSmoothingEnabled = across < from.width;
      context.imageSmoothingQuality = "high";
      context.clearRect(left, top, across, down);
      context.drawImage(from, left, top, across, down);
    };
    draw(tile.whole, { ...tile.version, x: 0, y: 0 });
    if (tile.detail && this.#camera.zoom) draw(tile.detail.canvas, tile.detail.area);
  }

  /** The real pixels of what is in view, when the whole image lacks them. @param {Tile} tile */
  async #readDetail(tile) {
    const { version, whole, cell } = tile;
    if (whole.width === version.width && whole.height === version.height) return;
    const pixel = this.#firstPixel(tile);
    const [x, y] = [Math.max(0, Math.floor(-pixel.x / pixel.width)), Math.max(0, Math.floor(-pixel.y / pixel.height))];
    const width = Math.min(version.width, Math.ceil((this.canvas.clientWidth - pixel.x) / pixel.width)) - x;
    const height = Math.min(version.height, Math.ceil((this.canvas.clientHeight - pixel.y) / pixel.height)) - y;
    const asked = JSON.stringify([x, y, width, height]);
    if (width <= 0 || height <= 0 || tile.asked === asked) return;
    tile.asked = asked;
    // A texture that has just failed is told of by the preview, which follows saves.
    const canvas = await version.read(cell.image, { x, y, width, height }).catch(() => null);
    if (!canvas || tile.asked !== asked) return;
    tile.detail = { canvas, area: { x, y, width: canvas.width, height: canvas.height } };
    this.paint();
  }

  /** @param {number} share */
  #wipeTo(share) {
    this.#camera.wipe = share;
    this.paint();
  }

  /** @param {number} right @param {number} down In CSS pixels. */
  #move(right, down) {
    const { x, y, width, height } = this.sheet();
    this.centre((this.canvas.clientWidth / 2 - x - right) / width, (this.canvas.clientHeight / 2 - y - down) / height);
  }
}
