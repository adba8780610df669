// Start the views, and show the one that the address names.

import * as api from "./api.js";
import { byId, counted, Status } from "./dom.js";
import * as duplicates from "./duplicates.js";
import { loadLabels } from "./given-labels.js";
import * as labels from "./labels.js";
import * as map from "./map.js";
import * as search from "./search.js";

const views = { search, map, duplicates, labels };
const status = new Status("page-status");

function route() {
  const [named, parameters] = location.hash.slice(1).split("?");
  const current = Object.hasOwn(views, named) ? named : "search";
  for (const tab of document.querySelectorAll("nav a")) {
    const isCurrent = tab.dataset.view === current;
    byId(`${tab.dataset.view}-view`).hidden = !isCurrent;
    tab.ariaCurrent = isCurrent ? "page" : null;
    // A tab leads back to where its view was left.
    if (isCurrent) tab.href = named === current ? location.hash : "#search";
  }
  views[current].show(new URLSearchParams(parameters));
}

const collection = await status.during("Opening the collection…", api.collection(), "Reload the page to try again.");
if (collection?.images === 0) {
  status.say("This index holds no images. Add some with “siamese-surf index FOLDER”, then reload this page.");
} else if (collection) {
  byId("summary").textContent = `${counted(collection.images, "image")} · ${collection.model}`;
  for (const view of Object.values(views)) view.start(collection);
  window.addEventListener("hashchange", route);
  route();
  status.during("", loadLabels());
}
