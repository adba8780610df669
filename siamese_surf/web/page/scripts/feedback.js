// Look-alikes, with the marks that re-rank them.

import * as api from "./api.js";
import { card, mapLink } from "./cards.js";
import { byId, counted, element } from "./dom.js";

/** `results` is the first ranking, verified copies included; those and the `hidden` ids are never listed here. */
export function showLookAlikes(results, query, hidden, status) {
  const skipped = new Set([...hidden, ...results.filter((image) => image.verified).map((image) => image.id)]);
  const firstSeen = new Map(results.map((image) => [image.id, image]));
  const marks = new Map();
  let doubted = [];

  function markButton(image, verdict, symbol) {
    const button = element("button", { className: verdict, ariaLabel: `${image.name} is ${verdict}`, title: `Mark as ${verdict}` }, symbol);
    button.onclick = () => {
      if (marks.get(image.id) === verdict) marks.delete(image.id);
      else marks.set(image.id, verdict);
      showMarks();
    };
    return button;
  }

  function showMarks() {
    for (const button of byId("results").querySelectorAll(".right, .wrong")) {
      button.ariaPressed = marks.get(Number(button.closest("li").dataset.id)) === button.className;
    }
    byId("refine").disabled = byId("forget").hidden = !marks.size;
    const doubt = doubted.length ? ` ${counted(doubted.length, "mark")} at odds with the others, and given less weight.` : "";
    byId("marks-note").textContent = marks.size
      ? `${counted(marks.size, "mark")}.${doubt}`
      : "Mark a few as right or wrong, then refine.";
  }

  function list(id, images, isQuestion) {
    const cards = images
      .filter((image) => !skipped.has(image.id))
      .map((image) => {
        const actions = [markButton(image, "right", "✓"), markButton(image, "wrong", "✕")];
        const known = firstSeen.get(image.id) ?? image;
        const badge = doubted.includes(image.id) ? "Doubtful mark" : known.transform && "Fits, unproven";
        return card(known, { query, badge, named: !isQuestion, actions: isQuestion ? actions : [...actions, mapLink(image)] });
      });
    byId(id).replaceChildren(...cards);
  }

  function showRanking(ranking) {
    doubted = ranking.doubted;
    list("look-alikes", ranking.results, false);
    list("questions", ranking.questions, true);
    byId("asking").hidden = !byId("questions").childElementCount;
    showMarks();
  }

  const marked = (verdict) => [...marks.keys()].filter((id) => marks.get(id) === verdict);
  byId("refine").onclick = async () => {
    const asked = api.feedback({ embedding: query.embedding, right: marked("right"), wrong: marked("wrong") });
    const ranking = await status.during("Refining…", asked);
    if (!ranking) return;
    showRanking(ranking);
    byId("asking").scrollIntoView({ block: "nearest" });
  };
  byId("forget").onclick = () => {
    marks.clear();
    showRanking({ results, questions: [], doubted: [] });
  };
  showRanking({ results, questions: [], doubted: [] });
}
