// What the session has learned.

import { get } from "../api.js";
import { card, fill, h, muted } from "../dom.js";

const EFFECTS = { favoured: "▲ Favoured", suppressed: "▼ Suppressed" };

export function rulesPanel({ path }) {
  const [content, trouble] = [h("div", {}, muted("Loading…")), h("div")];
  const line = (rule) => h("li", {}, h("strong", { class: rule.effect }, EFFECTS[rule.effect]), " ", rule.text);

  async function refresh() {
    const { items } = await get(`${path}/rules`);
    fill(content, items.length ? h("ul", { class: "rules" }, items.map(line)) : muted("Nothing yet. Rules appear as you label rows."));
  }
  return { element: card("What it has learned", content, trouble), trouble, refresh };
}
