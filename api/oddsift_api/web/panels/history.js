// The latest changes to labels. A row's newest can be corrected in place.

import { newest } from "../api.js";
import { attempt, card, fill, h, muted, select, table } from "../dom.js";
import { LABELS, time } from "../format.js";

const CHOICES = [...Object.entries(LABELS), ["", "Taken back"]];

export function historyPanel({ path, correct }) {
  const [content, trouble] = [h("div", {}, muted("Loading…")), h("div")];

  function line(change, position, changes) {
    const { row_id: rowId, label } = change;
    const isNewest = changes.findIndex((each) => each.row_id === rowId) === position;
    const onchange = ({ target }) => {
      target.blur(); // Or the next verdict key would pick an option here.
      attempt(trouble, () => correct(rowId, target.value || null));
    };
    const verdict = isNewest
      ? select(CHOICES, label ?? "", { class: label, "aria-label": `Label of row ${rowId}`, onchange })
      : h("s", { class: "muted" }, LABELS[label] ?? "Taken back");
    const about = [time(change.recorded_at), change.reviewer, change.reference, change.note].filter(Boolean);
    return [rowId, verdict, h("span", { class: "muted small" }, about.join(" · "))];
  }

  async function refresh() {
    const changes = await newest(`${path}/history`, 50);
    fill(content, changes.length ? table("Latest labels", ["Row", "Label", "When"], changes.map(line)) : muted("No labels yet."));
  }
  return { element: card("History", content, trouble), trouble, refresh };
}
