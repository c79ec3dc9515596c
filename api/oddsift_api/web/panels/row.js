// The row under review: why it is odd, its related rows, and its values.

import { rowsWithIds } from "../api.js";
import { momentOf } from "../charts/figures.js";
import { fill, h, muted, row, stack, table, unseen } from "../dom.js";
import { cell, count, LABELS, oneIn, signed } from "../format.js";
import { actionButton, loader } from "../notices.js";
import { rowCharts } from "./row-charts.js";
import { rowTable } from "./rows.js";
import { verdictBar } from "./verdicts.js";

const ENDINGS = {
  building: "The label is stored, and the model is being rebuilt. Reload in a moment.",
  exhausted: "Every row has a label, or is left out by a filter or a mute.",
  budget_spent: "This session's budget of reviews is spent.",
  all_claimed: "Other reviewers have claimed every row that is left. Reload to look again.",
};
const SERVED_FOR = { recurrence: "A problem that was judged before is back, or is worse.", probe: "After many false positives, this looks somewhere new." };

export function rowPanel(context) {
  const { desk, dataset } = context;
  const [top, related, bottom, done] = [h("div", { class: "stack summary" }), h("div"), stack(), h("p", { class: "muted small done" })];
  const charts = rowCharts(context);

  const showRelated = loader(related, async (item) => {
    const ids = [...new Set([item.row_id, ...(item.episode ? [] : item.row_ids), ...item.reasons.flatMap((reason) => reason.row_ids)])];
    if (ids.length < 2) return null;
    const rows = await rowsWithIds(dataset.id, ids);
    const title = rows.length < Math.max(ids.length, item.episode ? 0 : item.row_count) ? `The first ${rows.length} related rows` : "Related rows";
    return stack(h("h3", {}, title), rowTable(context, "Related rows", rows, item.reasons.map((reason) => reason.column)));
  });

  desk.addEventListener("row", () => {
    const { item, state } = desk;
    done.textContent = desk.done;
    fill(top, item ? summary(item, desk) : [h("h2", {}, "Nothing to review"), muted(ENDINGS[state])]);
    fill(bottom, item && [learning(item, context), values(item, context)]);
    top.scrollIntoView({ block: "nearest" }); // The next verdict is about this row.
    fill(related);
    showRelated(item ?? { row_ids: [], reasons: [] });
  });
  const parts = [verdictBar(context), done, top, related, charts.element, bottom];
  return { element: h("section", { class: "card stack", "aria-label": "Row under review" }, parts), refresh: charts.refresh };
}

function summary(item, desk) {
  const { episode } = item;
  const covers = episode
    ? `An episode of ${count(item.row_count, "reading")}, from ${cell(momentOf(episode, episode.start))} to ${cell(momentOf(episode, episode.end))}.`
    : `One label covers ${count(item.row_count, "row")}. ${likeness(item)}`;
  const why = desk.isChecking ? `A check: is it the same thing as row ${desk.judged.rowId}? Judge it as any other.` : SERVED_FOR[item.served_for];
  return [
    h("div", { class: "row spread" }, h("h2", {}, `Row ${item.row_id}`), h("span", { class: "muted small" }, `${oneIn(item.one_in)} · ${item.reference}`)),
    "label" in item && standing(item, desk),
    why && h("p", { class: "telling" }, why),
    item.row_count > 1 && muted(covers),
    h("ul", { class: "reasons" }, item.reasons.map((reason) => h("li", {}, reason.text))),
  ];
}

// For a row that was opened by its address.
function standing({ label, reviewer }, desk) {
  const said = label ? h("p", {}, h("strong", { class: label }, LABELS[label]), reviewer && `, by ${reviewer}`, ". Another verdict corrects it.") : muted("It has no label.");
  return row(said, label && actionButton("Take it back", () => desk.takeBack(), { class: "small" }), actionButton("Back to the queue", () => desk.next(), { class: "small" }));
}

function likeness({ shared_columns: shared, differing_columns: differing }) {
  if (!differing.length) return shared.length ? "They are identical." : "";
  return `They ${shared.length ? `share ${shared.join(", ")}, and ` : ""}differ in ${differing.join(", ")}.`;
}

function learning({ score, score_parts: parts, similar }, { rowLink }) {
  const names = { prior: "before any label", feedback: "from your labels", context: "for being like the last row", novelty: "for being new" };
  const said = Object.entries(names).filter(([part]) => part === "prior" || Math.abs(parts[part]) > 1e-4);
  const like = (other, n) => [n ? ", row " : " Most like row ", rowLink(other.row_id), " ", h("span", { class: other.label }, `(${LABELS[other.label].toLowerCase()})`)];
  return h(
    "p",
    { class: "muted small" },
    `Score ${signed(score)}: ${said.map(([part, name]) => `${signed(parts[part])} ${name}`).join(", ")}.`,
    similar.map(like),
    similar.length > 0 && ".",
  );
}

function values(item, { dataset, scope }) {
  const reasons = new Map(item.reasons.toReversed().map((reason) => [reason.column, reason]));
  const columns = dataset.columns.toSorted((a, b) => reasons.has(b.name) - reasons.has(a.name));
  const line = (column) => {
    const [value, typical] = [item.values[column.name], reasons.get(column.name)?.typical];
    const style = { class: reasons.has(column.name) ? "telling" : value === null && "muted" };
    const moment = column.role === "time" && column.type === "number" && !column.time_part && item.episode && momentOf(item.episode, value);
    const aside = typical != null ? `typically ${cell(typical)}` : moment !== value && moment && cell(moment);
    return [h("span", style, column.name), [h("span", style, cell(value)), aside && h("span", { class: "muted" }, ` (${aside})`)], scope.valueButton(column, value)];
  };
  return table("The row's values", ["Column", "Value", unseen("Filter")], columns.map(line), "values");
}
