// Reading a file, and checking what each column is for.

import { call, get } from "../api.js";
import { card, fill, h, heading, muted, problem, select, table, whileBusy } from "../dom.js";
import { cell, count } from "../format.js";

const ROLES = [["feature", "Score it"], ["shown", "Only show it"], ["id", "Row id"], ["time", "Time"], ["group", "Group"]];
const SINGLE_ROLES = ["id", "time", "group"];
const CURE = /\b(date_order|decimal|encoding|header_row|missing|text)=(.+?)(?= to read | or \w+=|\.$)/g;

const send = (file, query) => call("POST", "datasets", { file, query: [["name", file.name.slice(0, 200)], ...query] });

export async function upload(place, file, options = []) {
  const show = (...parts) => {
    fill(place, h("div", { class: "stack narrow" }, heading(file.name), parts));
    place.querySelector("h1").focus();
  };
  show(muted("Reading the file…"), h("progress", { "aria-label": "Reading the file" }));
  try {
    const dataset = await send(file, options);
    const { items } = await get(`datasets/${dataset.id}/rows`, { limit: 1 });
    show(roles(dataset, items[0].values, file, options));
  } catch (error) {
    // A refusal names the options that would settle it, so each becomes a button.
    const cures = [...error.message.matchAll(CURE)].map(([text, name, value]) =>
      h("button", { onclick: () => upload(place, file, [...options, [name, value]]) }, `Read it with ${text}`),
    );
    show(problem(error), h("div", { class: "row" }, cures, h("a", { href: "./" }, "Choose another file")));
  }
}

function roles(dataset, example, file, options) {
  const { columns } = dataset;
  const pickers = columns.map((column) =>
    select(ROLES, column.role, { "aria-label": `Role of ${column.name}`, onchange: keepSingle }),
  );
  function keepSingle({ target }) {
    const rivals = pickers.filter((other) => other !== target && other.value === target.value);
    if (SINGLE_ROLES.includes(target.value)) rivals.forEach((other) => (other.value = "shown"));
  }

  let sent = columns.map((column) => column.role).join();
  async function start() {
    const chosen = pickers.map((picker) => picker.value);
    if (chosen.join() !== sent) {
      const earlier = dataset;
      dataset = await send(file, [...options, ...roleOptions(columns, chosen)]);
      sent = chosen.join();
      await call("DELETE", `datasets/${earlier.id}`);
    }
    const session = await call("POST", "sessions", { json: { order: "varied", dataset_id: dataset.id } });
    location.hash = `#/sessions/${session.id}`;
  }

  const trouble = h("div");
  const cancel = () => call("DELETE", `datasets/${dataset.id}`).then(() => location.reload());
  const rows = columns.map((column, n) => [
    column.name,
    pickers[n],
    [cell(example[column.name]).slice(0, 40), h("div", { class: "muted small" }, about(column))],
  ]);
  const duplicates = dataset.duplicate_rows ? `, of which ${dataset.duplicate_rows.toLocaleString()} repeat another` : "";
  return card(
    "Check the columns",
    muted(`${count(columns.length, "column")} and ${count(dataset.rows, "row")}${duplicates}. ${dataset.notes.join(" ")}`),
    table("Columns", ["Column", "Role", "First value"], rows),
    trouble,
    h(
      "div",
      { class: "row" },
      h("button", { class: "primary", onclick: (event) => whileBusy(event, trouble, start) }, "Start reviewing"),
      h("button", { class: "quiet", onclick: (event) => whileBusy(event, trouble, cancel) }, "Cancel"),
    ),
  );
}

const about = (column) => `${column.reason}${column.missing ? ` ${count(column.missing, "empty cell")}.` : ""}`;

function roleOptions(columns, chosen) {
  const query = SINGLE_ROLES.map((role) => [`${role}_column`, columns[chosen.indexOf(role)]?.name ?? ""]);
  columns.forEach((column, n) => {
    // Most features are found again unasked, and naming hundreds would make the address too long.
    if (chosen[n] === "shown") query.push(["ignore", column.name]);
    if (chosen[n] === "feature" && (column.role !== "feature" || column.type.startsWith("date"))) query.push(["feature", column.name]);
  });
  return query;
}
