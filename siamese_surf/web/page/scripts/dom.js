// Building the page. Text only ever enters it as text nodes and attribute values, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const counted = (count, noun, plural = `${noun}s`) => `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** A line that says what is going on, or what went wrong. */
export class Status {
  #latest = 0;

  constructor(id) {
    this.line = byId(id);
  }

  say(text = "", kind = "") {
    this.line.textContent = text;
    this.line.className = `status ${kind}`;
  }

  /** The promise's value; or undefined if it failed, or if a later one has overtaken it. */
  async during(text, promise, advice = "") {
    const turn = ++this.#latest;
    this.say(text, "busy");
    try {
      const value = await promise;
      if (turn !== this.#latest) return undefined;
      this.say();
      return value;
    } catch (error) {
      if (turn === this.#latest) this.say(`${error.message} ${advice}`, "error");
      return undefined;
    }
  }
}
