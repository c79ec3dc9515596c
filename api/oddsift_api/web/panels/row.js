// The row under review: why it is odd, the verdict buttons, and its values.

import { fill, h, muted, table } from "../dom.js";
import { cell, count, LABELS, signed } from "../format.js";
import { rowCharts } from "./row-charts.js";

const ENDINGS = {
  building: "The label is stored, and the model is being rebuilt. Reload in a moment.",
  exhausted: "Every row has a label.",
  budget_spent: "This session's budget of reviews is spent.",
  all_claimed: "Other reviewers have claimed every row that is left. Reload to look again.",
};

export function rowPanel(context, act, verdictTrouble) {
  const button = (action, name, key) =>
    h("button", { class: action, "aria-keyshortcuts": key, onclick: () => act(action) }, name, h("kbd", { "aria-hidden": "true" }, key));
  const verdicts = [button("true_positive", "True positive", "T"), button("false_positive", "False positive", "F"), button("skip", "Skip", "S")];
  const undo = button("undo", "Undo", "U");
  const [top, bottom, trouble] = [h("div", { class: "stack" }), h("div", { class: "stack values" }), h("div")];
  const charts = rowCharts(context);
  const element = h(
    "section",
    { class: "card stack", "aria-label": "Row under review" },
    h("div", { class: "row verdicts" }, verdicts, undo),
    verdictTrouble,
    top,
    charts.element,
    trouble,
    bottom,
  );

  function show(state, item, canUndo) {
    verdicts.forEach((each) => (each.disabled = !item));
    undo.disabled = !canUndo;
    charts.show(item);
    fill(top, item ? summary(item) : [h("h2", {}, "Nothing to review"), muted(ENDINGS[state])]);
    fill(bottom, item && [learning(item), values(item, context.dataset.columns)]);
  }
  return { element, show, trouble, refresh: charts.refresh };
}

function summary(item) {
  const covers = item.episode
    ? `An episode of ${count(item.row_count, "reading")}, from ${cell(item.episode.start)} to ${cell(item.episode.end)}`
    : `One label covers ${count(item.row_count, "row")}. ${likeness(item)}`;
  return [
    h("div", { class: "row spread" }, h("h2", {}, `Row ${item.row_id}`), h("span", { class: "muted small" }, item.reference)),
    item.row_count > 1 && muted(`${covers}.`),
    h("ul", { class: "reasons" }, item.reasons.map((reason) => h("li", {}, reason.text))),
  ];
}

function likeness({ shared_columns: shared, differing_columns: differing }) {
  return differing.length ? `They share ${shared.join(", ")}, and differ in ${differing.join(", ")}` : "They are identical";
}

function learning({ score, score_parts: parts, similar }) {
  const names = { prior: "before any label", feedback: "from your labels", context: "for being like the last row", novelty: "for being new" };
  const said = Object.entries(names).filter(([part]) => part === "prior" || Math.abs(parts[part]) > 1e-4);
  const like = (other, n) => [n ? ", " : " Most like ", h("span", { class: other.label }, `row ${other.row_id} (${LABELS[other.label].toLowerCase()})`)];
  return h(
    "p",
    { class: "muted small" },
    `Score ${signed(score)}: ${said.map(([part, name]) => `${signed(parts[part])} ${name}`).join(", ")}.`,
    similar.map(like),
    similar.length > 0 && ".",
  );
}

function values(item, columns) {
  const reasons = new Map(item.reasons.map((reason) => [reason.column, reason]));
  const names = new Set([...reasons.keys(), ...columns.map((column) => column.name)]);
  const line = (name) => {
    const style = { class: reasons.has(name) ? "telling" : item.values[name] === null && "muted" };
    return [h("span", style, name), h("span", style, cell(item.values[name])), reasons.has(name) && cell(reasons.get(name).typical)];
  };
  return table("The row's values", ["Column", "Value", "Typical"], [...names].map(line));
}
