// The search view: the query, and its verified copies apart from the look-alikes.

import * as api from "./api.js";
import { onBox, showBox } from "./box.js";
import { card, mapLink } from "./cards.js";
import { byId, counted, Status } from "./dom.js";
import { showLookAlikes } from "./feedback.js";
import { onPicture } from "./picture-input.js";

const OWN_PICTURE = "#search?own";
const status = new Status("search-status");
// A source is a File or the id of an indexed image.
let ownFile;
let source;

export function start({ examples }) {
  const link = (image) => () => (location.hash = `#search?image=${image.id}`);
  byId("examples").replaceChildren(...examples.map((image) => card(image, { named: false, onclick: link(image) })));
  onBox((box) => search(source, box));
  onPicture((file) => {
    if (!file) return status.say("That was not a file. Save the picture or copy it, then drop or paste it here.", "error");
    byId("viewer").close();
    ownFile = file;
    if (location.hash === OWN_PICTURE) search(file);
    else location.hash = OWN_PICTURE;
  });
}

export function show(parameters) {
  const wanted = parameters.has("own") ? ownFile : parameters.get("image");
  if (!wanted) {
    source = undefined;
    status.during("", undefined); // Overtakes a search that is still on its way.
    showAnswer(false);
  } else if (wanted !== source) search(wanted);
}

function showAnswer(shown) {
  byId("answer").hidden = !shown;
  byId("welcome").hidden = shown;
}

async function search(wanted, box) {
  const isFile = wanted instanceof File;
  if (wanted !== source) showAnswer(false);
  source = wanted;
  showBox(box);
  const asked = isFile ? api.searchFile(wanted, box) : api.searchIndexed(wanted, box);
  const answer = await status.during("Searching…", asked, "You can try another picture.");
  if (!answer) return;
  const query = { ...answer.query, name: "Your picture" };
  byId("query-image").src = query.preview;
  byId("query").style.setProperty("--aspect", query.size[0] / query.size[1]);
  // An indexed image is no copy of itself.
  const results = answer.results.filter((image) => isFile || image.id !== Number(wanted));
  showCopies(results.filter((image) => image.verified), query, isFile);
  showLookAlikes(results, query, isFile ? [] : [Number(wanted)], status);
  showAnswer(true);
}

function showCopies(copies, query, isFile) {
  const heading = byId("copies-heading");
  const none = isFile ? "No copy in this collection" : "No other copy in this collection";
  heading.textContent = copies.length ? counted(copies.length, "verified copy", "verified copies") : none;
  heading.classList.toggle("found", copies.length > 0);
  byId("copies-note").textContent = copies.length
    ? "The outline marks what your picture shows. Open a copy to blend the two."
    : "The images below only look alike. If your picture holds several things, drag a box over one.";
  const cards = copies.map((image) =>
    card(image, { query, badge: "Verified", strong: true, note: image.placement, actions: [mapLink(image)] }),
  );
  byId("copies").replaceChildren(...cards);
}
