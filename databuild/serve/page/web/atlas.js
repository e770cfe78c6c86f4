// An atlas's compiled pages, with the frames of its compiled lists.
import { chooser } from "./controls.js";
import { fileName } from "./format.js";
import { compiledJson, pageViewer } from "./pages.js";
import { get } from "./server.js";

const OUTLINE = "#6aa7f8";
const CHOSEN_OUTLINE = "#e9b25c";
const LABEL_HEIGHT = 15;
const NARROWEST_LABELLED = 40;

let chosenName = "";

/** @param {CanvasRenderingContext2D} context @param {string} name @param {Box} box */
function outline(context, name, { x, y, width, height }) {
  const isChosen = name === chosenName;
  context.strokeStyle = isChosen ? CHOSEN_OUTLINE : OUTLINE;
  context.lineWidth = isChosen ? 3 : 1;
  context.strokeRect(x - 0.5, y - 0.5, width + 1, height + 1);
  if (!isChosen && (width < NARROWEST_LABELLED || height < 2 * LABEL_HEIGHT)) return;
  let label = fileName(name);
  context.font = "11px system-ui, sans-serif";
  while (!isChosen && label.length > 2 && context.measureText(label).width > width - 6) label = `${label.slice(0, -2)}…`;
  context.fillStyle = "#12151bcc";
  context.fillRect(x, y, context.measureText(label).width + 6, LABEL_HEIGHT);
  context.fillStyle = "#dfe4ee";
  context.fillText(label, x + 3, y + LABEL_HEIGHT - 4);
}

/** @param {AtlasList} list @returns {import("./pages.js").Extension} */
function framesOf({ frames, meta: { size } }) {
  const names = Object.keys(frames);
  /** @param {string} name @param {Box} page */
  const place = (name, page) => {
    const { x, y, w, h } = frames[name].frame;
    const [across, down] = [page.width / size.w, page.height / size.h];
    return { x: page.x + x * across, y: page.y + y * down, width: w * across, height: h * down };
  };
  return (picture) => {
    picture.overlay = (context, page) => {
      for (const name of names) outline(context, name, place(name, page));
      if (names.includes(chosenName)) outline(context, chosenName, place(chosenName, page));
    };
    picture.canvas.onmousemove = ({ offsetX, offsetY }) => {
      const page = picture.sheet();
      picture.canvas.title = names.find((name) => {
        const { x, y, width, height } = place(name, page);
        return offsetX >= x && offsetX < x + width && offsetY >= y && offsetY < y + height;
      }) ?? "";
    };
    const listed = names.map((name) => `${name} · ${frames[name].frame.w} × ${frames[name].frame.h}`);
    return [chooser("Frame", [`All ${names.length}`, ...listed], names.indexOf(chosenName) + 1, (i) => {
      chosenName = names[i - 1] ?? "";
      if (!chosenName) return picture.paint();
      const { x, y, width, height } = place(chosenName, { x: 0, y: 0, width: 1, height: 1 });
      picture.centre(x + width / 2, y + height / 2);
    })];
  };
}

/** @param {Previewed} atlas */
export async function atlasPreview(atlas) {
  /** @type {AtlasList} */
  const first = await compiledJson(atlas);
  const { guids } = first.meta;
  const pages = Array.from({ length: Number(atlas.facts.pages) }, (_, page) => guids[`${page}.png`]);
  return pageViewer(atlas, pages, async (page) => framesOf(page === 0
    ? first : await compiledJson(await get("/api/preview", { path: guids[`${page}.json`], target: atlas.target }))));
}
