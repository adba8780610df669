// The map view. Each address has one sheet, kept while the page is open, so the Back button returns to it as it was.

import { byId, clamp, counted, Status } from "./dom.js";
import { listen } from "./map-gestures.js";
import { Layer } from "./map-layer.js";
import { Sheet } from "./map-sheet.js";
import { view } from "./viewer.js";

const surface = byId("map");
const status = new Status("map-status");
const sheets = new Map();
let layer;
let lastZoom;
let filling = false;

const tileSide = () => parseFloat(getComputedStyle(surface).getPropertyValue("--tile"));
const inCells = (pixels) => pixels.map((value) => value / tileSide());
const size = () => inCells([surface.clientWidth, surface.clientHeight]);
const middle = () => size().map((length) => length / 2);
const onSheet = (at) => at.map((value, axis) => value + layer.sheet.origin[axis]);
const inView = ({ x, y }) => [x, y].map((value, axis) => value + 0.5 - layer.sheet.origin[axis]);
const onceDrawn = (action) => (...given) => layer && action(...given);

export function start() {
  const actions = Object.entries({ pan, settle, step, zoom, open }).map(([name, action]) => [name, onceDrawn(action)]);
  listen(surface, Object.fromEntries(actions));
  byId("zoom-in").onclick = onceDrawn(() => zoom(1));
  byId("zoom-out").onclick = onceDrawn(() => zoom(-1));
  new ResizeObserver(() => layer && surface.clientWidth && pan([0, 0])).observe(surface);
}

export async function show(parameters) {
  const address = location.hash;
  const zoomed = lastZoom?.to === address ? lastZoom : undefined;
  const at = zoomed?.at ?? middle();
  const wanted = { image: parameters.get("image"), level: parameters.get("level"), at, size: size() };
  const waiting = layer ? "" : "Arranging the map. The first time, a large collection takes up to a minute…";
  const sheet = await status.during(waiting, sheets.get(address) ?? Sheet.open(wanted), "Reload the page to try again.");
  if (!sheet) return;
  if (!sheets.has(address)) sheets.set(address, Object.assign(sheet, { address, marksFocus: parameters.has("image") }));
  if (zoomed && !zoomed.isReturn) sheet.cameFrom = { sheet: layer.sheet, image: sheet.cursor.image.id };
  lastZoom = undefined;
  const previous = layer;
  layer = new Layer(sheet);
  surface.append(layer.node);
  if (previous) layer.replace(previous, at.map((value) => value * tileSide()));
  showLevel(sheet);
  pan([0, 0]);
  if (!document.activeElement.matches(".map-controls :enabled")) surface.focus({ focusVisible: false });
}

function showLevel({ level, levelSizes }) {
  const all = counted(levelSizes[0], "image");
  byId("level").textContent = level ? `${levelSizes[level].toLocaleString("en")} of ${all}` : `All ${all}`;
  byId("zoom-in").disabled = level === 0;
  byId("zoom-out").disabled = level === levelSizes.length - 1;
}

function draw(gliding = false) {
  surface.setAttribute("aria-activedescendant", layer.draw(size(), tileSide(), gliding) ?? "");
}

function pan(pixels, gliding = false) {
  layer.sheet.moveBy(inCells(pixels), size());
  draw(gliding);
  fill(gliding);
}

/** One request at a time, each for the view as it is by then. */
async function fill(gliding) {
  if (filling) return;
  filling = true;
  try {
    for (let asked; surface.clientWidth && asked !== layer.sheet; ) {
      asked = layer.sheet;
      while (surface.clientWidth && (await asked.fill(size()))) {
        draw(gliding);
        status.say();
      }
    }
  } catch (error) {
    status.say(error.message, "error");
  } finally {
    filling = false;
  }
}

function settle() {
  layer.sheet.cursor = layer.sheet.nearest(onSheet(middle()));
  draw();
}

function step([across, down]) {
  const { sheet } = layer;
  sheet.cursor = sheet.at(sheet.cursor.x + across, sheet.cursor.y + down) ?? sheet.cursor;
  // The view follows when the cursor comes within a tile of its edge.
  const beyond = inView(sheet.cursor).map((value, axis) => value - clamp(value, 1.5, size()[axis] - 1.5));
  pan(beyond.map((value) => value * tileSide()), true);
}

/** Inwards for a direction of 1, outwards for -1; about a point, or else the cursor. */
function zoom(direction, pixels) {
  const { sheet } = layer;
  const level = sheet.level - direction;
  if (level < 0 || level >= sheet.levelSizes.length) return;
  const cell = pixels ? sheet.nearest(onSheet(inCells(pixels))) : sheet.cursor;
  const at = inView(cell).map((value, axis) => clamp(value, 0, size()[axis]));
  const isReturn = sheet.cameFrom?.sheet.level === level && sheet.cameFrom.image === cell.image.id;
  lastZoom = { at, isReturn, to: isReturn ? sheet.cameFrom.sheet.address : `#map?image=${cell.image.id}&level=${level}` };
  location.hash = lastZoom.to;
}

function open(pixels) {
  const { sheet } = layer;
  const cell = pixels ? sheet.at(...onSheet(inCells(pixels)).map(Math.floor)) : sheet.cursor;
  if (!cell) return;
  sheet.cursor = cell;
  draw();
  view(cell.image);
}
