// The duplicates view.

import * as api from "./api.js";
import { card } from "./cards.js";
import { byId, counted, element, Status } from "./dom.js";

const status = new Status("duplicates-status");
const groups = byId("groups");

export function start() {
  byId("more-groups").onclick = () => load(groups.childElementCount);
}

export function show() {
  if (!groups.childElementCount) load(0);
}

async function load(first) {
  const page = await status.during("Looking for copies. In a large collection this takes minutes…", api.duplicates(first));
  if (!page) return;
  groups.append(...page.groups.map(panel));
  byId("duplicates-heading").textContent = page.total ? `${counted(page.total, "group")} of duplicates` : "No duplicates";
  if (!page.total) status.say("No picture is here twice. After you index more folders, look again.");
  byId("more-groups").hidden = groups.childElementCount >= page.total;
}

function panel(members) {
  const [best] = members;
  const query = { name: "Best copy", size: best.size, preview: api.previewUrl(best.id) };
  const note = (image) => [image.size.join(" × "), image !== best && image.relation].filter(Boolean).join(", ");
  const cards = members.map((image) =>
    card(image, { query, badge: image === best && "Best copy", strong: true, note: note(image) }),
  );
  const heading = element("h2", {}, counted(members.length, "copy", "copies"));
  return element("div", { className: "panel" }, heading, element("ul", { className: "cards" }, ...cards));
}
