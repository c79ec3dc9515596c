// A session: its build, and then the review with its panels.

import { call, get } from "../api.js";
import { announce, attempt, fill, h, heading, muted } from "../dom.js";
import { count, LABELS } from "../format.js";
import { exportPanel } from "../panels/export.js";
import { historyPanel } from "../panels/history.js";
import { progressPanel } from "../panels/progress.js";
import { rangePanel } from "../panels/range.js";
import { rowPanel } from "../panels/row.js";
import { rulesPanel } from "../panels/rules.js";

const KEYS = { t: "true_positive", f: "false_positive", s: "skip", u: "undo" };
const PANEL_DELAY = 250; // A fast reviewer's next key goes ahead of the side panels.

export async function session(place, id, signal) {
  const path = `sessions/${id}`;
  const info = await built(place, path, signal);
  if (!info) return;
  const [dataset, queue] = await Promise.all([get(`datasets/${info.dataset_id}`), get(`${path}/next`)]);
  const context = { path, dataset, correct };
  const trouble = h("div");
  const row = rowPanel(context, act, trouble);
  const side = [progressPanel, rulesPanel, historyPanel].map((panel) => panel(context));
  const given = []; // The rows labelled here, for undo.
  let item, busy, timer;

  function show(state, next, done = "") {
    item = next;
    row.show(state, item, given.length > 0);
    announce(`${done} ${item ? `Row ${item.row_id}. ${item.reasons.map((reason) => reason.text).join(" ")}` : "No row is left."}`);
    clearTimeout(timer);
    timer = setTimeout(() => [row, ...side].forEach((panel) => attempt(panel.trouble, panel.refresh)), done && PANEL_DELAY);
  }

  async function correct(rowId, label) {
    const reply = label
      ? await call("POST", `${path}/labels`, { json: { row_id: rowId, label } })
      : await call("DELETE", `${path}/labels/${encodeURIComponent(rowId)}`);
    if (given.includes(rowId)) given.splice(given.indexOf(rowId), 1);
    if (label) given.push(rowId);
    show(reply.state, reply.next, `Row ${rowId}: ${LABELS[label] ?? "label taken back"}.`);
  }

  // A key pressed before the next row shows is dropped: it would judge a row unseen.
  async function act(action) {
    if (busy || !(action === "undo" ? given.length : item)) return;
    busy = true;
    await attempt(trouble, () => (action === "undo" ? correct(given.at(-1), null) : correct(item.row_id, action)));
    busy = false;
  }

  async function reorder({ target }) {
    await attempt(trouble, async () => {
      ({ order: info.order } = await call("PATCH", path, { json: { order: target.checked ? "varied" : "likeliest" } }));
      const { state, items } = await get(`${path}/next`);
      show(state, items[0]);
    });
    target.checked = info.order === "varied";
  }

  function onKey(event) {
    const isTyping = event.target.closest("input:not([type=checkbox]), select, dialog");
    const action = KEYS[event.key.toLowerCase()];
    if (action && !(isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey)) act(action);
  }
  addEventListener("keydown", onKey, { signal });
  signal.addEventListener("abort", () => clearTimeout(timer));

  const name = info.name ?? dataset.name;
  document.title = `${name} · oddsift`;
  const order = h("label", {}, h("input", { type: "checkbox", checked: info.order === "varied", onchange: reorder }), " Look for new kinds");
  const sideColumn = [...side.map((panel) => panel.element), rangePanel(context), exportPanel(context)];
  fill(
    place,
    h(
      "div",
      { class: "stack" },
      h("div", { class: "row" }, heading(name), muted(count(dataset.rows, "row")), order),
      h("div", { class: "columns" }, row.element, h("div", { class: "stack" }, sideColumn)),
    ),
  );
  show(queue.state, queue.items[0]);
}

async function built(place, path, signal) {
  const bar = h("progress", { max: 1, "aria-label": "Build progress" });
  const waiting = h("div", { class: "stack narrow" }, heading("Building the model…"), bar, muted("You can leave this page and come back."));
  while (!signal.aborted) {
    const info = await get(path);
    if (info.status === "failed") throw new Error(info.error);
    if (info.status === "ready") return info;
    if (!waiting.isConnected) fill(place, waiting);
    if (info.progress) bar.value = info.progress;
    await new Promise((resolve) => setTimeout(resolve, 400));
  }
}
