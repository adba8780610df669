// One image in a list.

import { thumbnailUrl } from "./api.js";
import { element } from "./dom.js";
import { outline } from "./outline.js";
import { view } from "./viewer.js";

/** `query` is what the image was matched against: its name, size and preview. */
export function card(image, { query, badge, strong, named = true, note, actions, onclick } = {}) {
  const picture = element(
    "button",
    { className: "picture", type: "button", title: image.path, onclick: onclick ?? (() => view(image, query)) },
    element("img", { src: thumbnailUrl(image.id), alt: image.name, loading: "lazy", draggable: false }),
    outline(image),
  );
  const item = element(
    "li",
    {},
    picture,
    badge && element("span", { className: strong ? "badge strong" : "badge" }, badge),
    named && element("p", { className: "name" }, image.name),
    note && element("p", { className: "quiet" }, note),
    actions && element("div", { className: "actions" }, ...actions),
  );
  item.dataset.id = image.id;
  return item;
}

export const mapLink = (image) =>
  element("a", { className: "button", href: `#map?image=${image.id}`, ariaLabel: `Show ${image.name} on the map` }, "Map");
