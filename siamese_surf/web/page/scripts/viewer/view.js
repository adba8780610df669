// One image, large, over the view that listed it. It has an entry in the history, so Back closes it.
//
// A gallery's entry has an `image`, and may have a `key`, the picture that it was matched `against`, and `actions`.

import * as api from "../api.js";
import { ARROWS, byId, counted, fileFacts, fill, isPlainKey } from "../dom.js";
import { givenLabels, removeLabels, submitLabel } from "../labels/given.js";
import { tell, warn } from "../notices.js";
import { addressOf, changed, closeViewer, openViewer, state } from "../state.js";
import { arrange, showStage } from "./stage.js";

const FILE_NOTES = {
  missing: "This file is gone, or its drive is not connected. You see the thumbnail that the index keeps.",
  changed: "This file has changed since it was indexed. Index its folder again to bring the results up to date.",
};
const dialog = byId("viewer");
const keyOf = (entry) => String(entry.key ?? entry.image.id);
let shown = {};
let neighbours = [];

export function showViewer(gallery = []) {
  if (!state.viewed) return hide();
  const position = gallery.findIndex((entry) => keyOf(entry) === state.viewed);
  const entry = gallery[position] ?? { image: { id: parseInt(state.viewed) } };
  neighbours = position < 0 ? [] : [gallery[position - 1], gallery[position + 1]];
  ["previous-image", "next-image"].forEach((id, side) => (byId(id).disabled = !neighbours[side]));
  const signature = JSON.stringify([state.revision.index, state.viewed, entry.image, entry.against?.id]);
  if (signature !== shown.signature) {
    shown = { signature, entry, details: shown.entry?.image.id === entry.image.id ? shown.details : undefined };
    loadDetails(shown);
  }
  shown.entry = entry;
  if (entry.image.size || shown.details) present(shown);
}

async function loadDetails(wanted) {
  try {
    wanted.details = await api.details(wanted.entry.image.id);
    if (wanted === shown) present(wanted);
  } catch (error) {
    if (wanted !== shown) return;
    if (error.status !== 404) return warn(error, () => loadDetails(wanted));
    addEventListener("popstate", () => tell("That picture is no longer in the index."), { once: true });
    closeViewer();
  }
}

function present(wanted) {
  const { entry, details } = wanted;
  const image = { ...entry.image, ...details };
  const against = image.transform && entry.against;
  byId("viewer-name").textContent = byId("found-name").textContent = image.name;
  byId("viewer-facts").textContent = `${image.path}\n${fileFacts(image).join(" · ")}`;
  const verdict = image.relation ? `Against ${entry.against.name}: ${image.relation}` : `${image.kind}: ${image.placement}`;
  const changes = image.changes?.length ? `; ${counted(image.changes.length, "changed place")} in red` : "";
  byId("viewer-verdict").textContent = against ? verdict + changes : "";
  byId("viewer-warning").textContent = FILE_NOTES[image.file] ?? "";
  byId("blend-name").textContent = against?.name ?? "";
  byId("other-name").textContent = against ? `${against.name}, aligned` : "";
  byId("side-by-side").hidden = !against;
  byId("side-by-side").ariaPressed = isPaired();
  byId("find-similar").href = addressOf({ view: "search", image: image.id });
  byId("show-on-map").href = addressOf({ view: "map", image: image.id });
  fill(byId("viewer-actions"), entry.actions?.() ?? []);
  const label = givenLabels.get(image.id) ?? "";
  if (label !== wanted.label) byId("viewer-label").value = wanted.label = label;
  byId("viewer-label").placeholder = image.guess ? `${image.guess}?` : "Label";
  byId("viewer-unlabel").hidden = !label;
  if (!dialog.open) {
    // Whatever is outside a modal dialog lies under it, and cannot be pressed.
    dialog.append(byId("notices"));
    dialog.showModal();
  }
  if (wanted.isStaged) arrange();
  else showStage(image, against);
  wanted.isStaged = true;
}

function hide() {
  shown = {};
  if (dialog.contains(byId("notices"))) document.body.append(byId("notices"));
  dialog.close();
}

/** Each view has its own habit: copies are compared side by side, and a search result by blending. */
const isPaired = () => state.session.paired?.[state.place.view] ?? state.place.view === "duplicates";
const step = (side) => neighbours[side] && openViewer(keyOf(neighbours[side]));

byId("side-by-side").onclick = () => {
  state.session.paired = { ...state.session.paired, [state.place.view]: !isPaired() };
  changed();
};
byId("previous-image").onclick = () => step(0);
byId("next-image").onclick = () => step(1);
byId("close-viewer").onclick = closeViewer;
dialog.oncancel = (event) => {
  event.preventDefault();
  closeViewer();
};
// A browser may close the dialog without asking.
dialog.onclose = () => void (dialog.open || closeViewer());
dialog.addEventListener("click", ({ target }) => target === dialog && closeViewer());
// On the window, because a button that has just been disabled gives up the focus.
addEventListener("keydown", (event) => {
  // Until its details have come, the picture has no dialog to cancel.
  if (event.key === "Escape" && !dialog.open) closeViewer();
  if (!dialog.open || !isPlainKey(event) || event.target.matches(".zoomed .pane")) return;
  if (ARROWS[event.key]?.[0]) step(Number(event.key === "ArrowRight"));
  else byId("viewer").querySelector(`[aria-keyshortcuts="${CSS.escape(event.key.toUpperCase())}"]`)?.click();
});
byId("viewer-labelling").onsubmit = async (event) => {
  const { id } = shown.entry.image;
  if (await submitLabel(event, [id])) tell("The label is saved.");
};
byId("viewer-unlabel").onclick = () => removeLabels([shown.entry.image.id]);
