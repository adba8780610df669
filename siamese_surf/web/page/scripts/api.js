// Calls to the server. Each failure becomes an Error whose message a person can act on.

const UNREACHABLE = "The server does not answer. Start it with “siamese-surf serve”, then try again.";
let indexUid = "";

async function request(method, path, { query = {}, json, body } = {}) {
  const parameters = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null));
  const options = json ? { body: JSON.stringify(json), headers: { "Content-Type": "application/json" } } : { body };
  const response = await fetch(`api/${path}?${parameters}`, { method, ...options }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({ detail: "the server failed; its terminal says why" }));
  throw new Error(`${detail[0].toUpperCase()}${detail.slice(1)}.`);
}

export async function collection() {
  const answer = await request("GET", "collection");
  indexUid = answer.uid;
  return answer;
}

export const thumbnailUrl = (id) => `api/images/${id}/thumbnail?uid=${indexUid}`;
export const previewUrl = (id) => `api/images/${id}/preview`;
export const exportUrl = (solver) => `api/labels/export?solver=${solver}`;

export const searchFile = (file, box) => request("POST", "search", { query: box, body: file });
export const searchIndexed = (id, box) => request("GET", `images/${Number(id)}/search`, { query: box });
export const feedback = (json) => request("POST", "feedback", { json });
export const duplicates = (start) => request("GET", "duplicates", { query: { start } });
export const openMap = (query) => request("GET", "map", { query });
export const extendMap = (json) => request("POST", "map", { json });
export const labels = () => request("GET", "labels");
export const giveLabel = (images, label) => request("PUT", "labels", { json: { images, label } });
export const spread = (solver) => request("GET", "labels/spread", { query: { solver } });
