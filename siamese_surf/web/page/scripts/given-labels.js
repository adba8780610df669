// The labels that the user has given, as the server last reported them.

import * as api from "./api.js";
import { byId, element } from "./dom.js";

export const givenLabels = new Map();
export const labelChanges = new EventTarget();

function take({ labels }) {
  givenLabels.clear();
  for (const [id, label] of Object.entries(labels)) givenLabels.set(Number(id), label);
  const names = [...new Set(givenLabels.values())].sort();
  byId("known-labels").replaceChildren(...names.map((value) => element("option", { value })));
  labelChanges.dispatchEvent(new Event("change"));
  return givenLabels;
}

export const loadLabels = () => api.labels().then(take);
export const saveLabel = (ids, label) => api.giveLabel(ids, label).then(take);
