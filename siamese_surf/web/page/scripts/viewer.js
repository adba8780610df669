// One image, large, with the corrected query blended over it.

import { previewUrl, thumbnailUrl } from "./api.js";
import { byId, element, Status } from "./dom.js";
import { givenLabels, saveLabel } from "./given-labels.js";
import { outline } from "./outline.js";

const FIRST_BLEND = 0.5;
const dialog = byId("viewer");
const stage = byId("stage");
const status = new Status("viewer-status");
let shown;

export function view(image, query) {
  const overlay = query && image.transform && element("img", { className: "overlay", src: query.preview, alt: "" });
  shown = { image, query, overlay };
  byId("viewer-name").textContent = image.name;
  const verdict = image.placement && `${image.verified ? "Verified" : "Fits, but is not proven a copy"}: ${image.placement}`;
  byId("viewer-facts").textContent = [`${image.path} · ${image.size.join(" × ")}`, verdict].filter(Boolean).join("\n");
  stage.style.setProperty("--aspect", image.size[0] / image.size[1]);
  // The thumbnail stands in until the larger picture has loaded over it.
  const pictures = [thumbnailUrl(image.id), previewUrl(image.id)].map((src, large) =>
    element("img", { src, alt: large ? image.name : "" }),
  );
  stage.replaceChildren(...[...pictures, overlay, outline(image)].filter(Boolean));
  byId("blending").hidden = !overlay;
  byId("blend").value = FIRST_BLEND;
  byId("blend-name").textContent = query?.name ?? "";
  byId("find-similar").href = `#search?image=${image.id}`;
  byId("show-on-map").href = `#map?image=${image.id}`;
  byId("viewer-label").value = givenLabels.get(image.id) ?? "";
  status.say();
  dialog.showModal();
  layOver();
}

function layOver() {
  if (!shown?.overlay || !dialog.open) return;
  const { image, query, overlay } = shown;
  const [[a, b, c], [d, e, f], [g, h, i]] = image.transform.matrix;
  const toQuery = new DOMMatrix([a, d, 0, g, b, e, 0, h, 0, 0, 1, 0, c, f, 0, i]);
  // The overlay starts out stretched over the stage, as the found image is.
  const { width, height } = stage.getBoundingClientRect();
  const fromStage = ([across, down]) => new DOMMatrix().translate(-0.5, -0.5).scale(across / width, down / height);
  overlay.style.transform = fromStage(image.size).inverse().multiply(toQuery.inverse()).multiply(fromStage(query.size));
  overlay.style.opacity = byId("blend").value;
}

new ResizeObserver(layOver).observe(stage);
byId("blend").oninput = layOver;
byId("close-viewer").onclick = () => dialog.close();
window.addEventListener("hashchange", () => dialog.close());
dialog.onclick = ({ target }) => {
  if (target === dialog || target.closest("a")) dialog.close();
};
byId("viewer-labelling").onsubmit = async (event) => {
  event.preventDefault();
  const { id } = shown.image;
  if (await status.during("Saving…", saveLabel([id], byId("viewer-label").value))) {
    status.say(givenLabels.has(id) ? `Labelled “${givenLabels.get(id)}”.` : "The label is removed.");
  }
};
