// The labels view: give a few, spread them, and check the result.

import * as api from "./api.js";
import { card } from "./cards.js";
import { byId, counted, element, Status } from "./dom.js";
import { givenLabels, labelChanges, loadLabels, saveLabel } from "./given-labels.js";

const OVERVIEW = { rows: 5, columns: 12 };
const status = new Status("labels-status");
const selected = new Set();
let offered = [];
let suspects = [];

export function start() {
  labelChanges.addEventListener("change", showLabels);
  byId("spread").onclick = spread;
  byId("solver").onchange = showLabels;
  byId("label-selection").onsubmit = async (event) => {
    event.preventDefault();
    if (!(await status.during("Saving…", saveLabel([...selected], byId("new-label").value)))) return;
    selected.clear();
    byId("new-label").value = "";
    showLabels();
  };
}

export async function show() {
  const asked = Promise.all([loadLabels(), offered.length || api.openMap(OVERVIEW)]);
  const [, overview] = (await status.during("Choosing images to label…", asked)) ?? [];
  if (overview?.images) offer("From across the collection", overview.images);
}

function offer(heading, images) {
  byId("offer-heading").textContent = heading;
  offered = images;
  selected.clear();
  showLabels();
}

function showLabels() {
  const kinds = new Set(givenLabels.values()).size;
  const given = `${counted(givenLabels.size, "image")} labelled, in ${counted(kinds, "class", "classes")}.`;
  byId("labels-note").textContent = kinds > 1 ? given : "Label a few images of at least two kinds, here or wherever you open one.";
  byId("spread").disabled = byId("export").hidden = kinds < 2;
  byId("export").href = api.exportUrl(byId("solver").value);
  const cards = offered.map((image) => {
    const label = givenLabels.get(image.id);
    const badge = label ?? (image.label && `${image.label}?`);
    return card(image, { badge, strong: Boolean(label), named: false, onclick: () => toggle(image.id) });
  });
  byId("offered").replaceChildren(...cards);
  showSelection();
  showSuspects();
}

function toggle(id) {
  if (!selected.delete(id)) selected.add(id);
  showSelection();
}

function showSelection() {
  for (const item of byId("offered").children) item.firstChild.ariaPressed = selected.has(Number(item.dataset.id));
  byId("apply-label").disabled = !selected.size;
  byId("selection-note").textContent = selected.size
    ? `${counted(selected.size, "image")} selected.`
    : "Select images that belong together, and name them.";
}

function showSuspects() {
  const open = suspects.filter((image) => givenLabels.has(image.id) && givenLabels.get(image.id) !== image.label);
  const cards = open.map((image) => {
    const accept = element("button", { onclick: () => status.during("Saving…", saveLabel([image.id], image.label)) }, "Accept");
    return card(image, { badge: givenLabels.get(image.id), note: `Looks like “${image.label}”`, actions: [accept] });
  });
  byId("suspects").replaceChildren(...cards);
  byId("suspicion").hidden = !open.length;
}

async function spread() {
  const result = await status.during("Spreading the labels…", api.spread(byId("solver").value));
  if (!result) return;
  const panels = result.classes.map(({ label, count, examples }) =>
    element(
      "div",
      { className: "panel" },
      element("h2", {}, label),
      element("p", { className: "quiet" }, `${counted(count, "image")}; a sample, from surest to least sure`),
      element("ul", { className: "cards" }, ...examples.map((image) => card(image, { named: false }))),
    ),
  );
  byId("classes").replaceChildren(...panels);
  suspects = result.suspects;
  offer("Least certain: label these next", result.uncertain);
}
