// The start: drop in a file, or go on with a session.

import { call, get, newest } from "../api.js";
import { attempt, card, fill, h, heading, muted, table } from "../dom.js";
import { count, time } from "../format.js";
import { upload } from "./upload.js";

export async function home(place, signal) {
  const sessions = await newest("sessions", 50);
  const input = h("input", { type: "file", class: "unseen", onchange: () => open(input.files[0]) });
  const zone = h(
    "label",
    { class: "card drop" },
    input,
    h("strong", {}, "Drop a table here, or choose a file"),
    h("span", { class: "muted" }, "CSV, Excel, Parquet or JSON"),
  );
  const open = (file) => file && upload(place, file);
  const onDrag = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") open(event.dataTransfer.files[0]);
  };
  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, onDrag, { signal });

  const intro = muted("Review the oddest row, say whether it matters, and the ranking learns at once.");
  const list = await sessionList(sessions, () => home(place, signal));
  fill(place, h("div", { class: "stack narrow" }, heading("Find the anomalies that matter"), intro, zone, list));
}

async function sessionList(sessions, reload) {
  if (!sessions.length) return card("Sessions", muted("There are none yet. Your first will appear here."));
  const trouble = h("div");
  const row = async (session) => {
    const name = session.name ?? (await get(`datasets/${session.dataset_id}`)).name;
    const { true_positive: hits, false_positive: misses } = session.counts;
    const remove = () =>
      confirm(`Delete “${name}” and its ${count(hits + misses, "label")}? This cannot be undone.`) &&
      attempt(trouble, () => call("DELETE", `sessions/${session.id}`).then(reload));
    return [
      h("a", { href: `#/sessions/${session.id}` }, name),
      session.status === "ready" ? `${hits} found in ${count(hits + misses, "review")}` : session.status,
      time(session.created_at),
      h("button", { class: "quiet", "aria-label": `Delete ${name}`, onclick: remove }, "Delete"),
    ];
  };
  const titles = ["Table", "Progress", "Started", h("span", { class: "unseen" }, "Actions")];
  return card("Sessions", trouble, table("Sessions", titles, await Promise.all(sessions.map(row))));
}
