// A column's normal range.

import { call, get } from "../api.js";
import { histogram, sampleSize } from "../charts/figures.js";
import { chart } from "../charts/plot.js";
import { card, field, fill, h, muted, row, select, table } from "../dom.js";
import { cell, numberColumns, oneIn } from "../format.js";
import { actionButton } from "../notices.js";

const OUTLIERS = 5;
const GROUPS = 20;

export function rangePanel({ dataset, rowLink }) {
  const numbers = numberColumns(dataset).map((name) => [name, name]);
  if (!numbers.length) return null;
  const [result, picker] = [h("div", { class: "stack", "aria-live": "polite" }), select(numbers)];
  const [figure, draw] = chart("low");
  const by = dataset.columns.find(({ role }) => role === "group")?.name;

  async function find() {
    const column = picker.value;
    const ask = (more) => call("POST", "thresholds", { json: { dataset_id: dataset.id, column, limit: OUTLIERS, ...more }, isSlow: true });
    const found = await ask();
    // A table with too many groups for a range each still has its own.
    const { groups } = by && by !== column && !found.latest ? await ask({ by }).catch(() => found) : found;
    const group = found.latest?.group;
    const where = group == null ? [] : [{ column: by, op: "eq", value: group }];
    const sample = await get(`datasets/${dataset.id}/sample`, { limit: sampleSize(dataset), where: JSON.stringify(where) });
    const rows = found.outliers.map((each) => [rowLink(each.row_id), each.value, oneIn(1 / each.tail_probability)]);
    fill(
      result,
      h("p", {}, found.summary),
      figure,
      rows.length > 0 && table("The rarest values", ["Row", "Value", "Chance"], rows, "small"),
      groups.length > 0 && table(`Ranges by ${by}`, [by, "From", "To"], groups.slice(0, GROUPS).map(rangeLine), "small"),
      groups.length > GROUPS && muted(`These are ${GROUPS} of ${groups.length.toLocaleString()}.`),
      muted(`Fitted distribution: ${found.distribution.replace("_", " ")}.`),
    );
    const { lower, upper } = found.latest ?? found;
    const values = sample.items.map((each) => each.values[column]);
    draw(`${column}, with ${found.latest ? "the present" : "the normal"} range shaded`, found.summary, histogram(values, found.latest ? [] : found.outliers.map((each) => each.value), [lower, upper]));
  }
  return card("What is normal", row(field("Column", picker), actionButton("Find its range", find)), result);
}

const rangeLine = ({ group, lower, upper }) => [cell(group), ...[lower, upper].map((limit) => limit?.toLocaleString(undefined, { maximumSignificantDigits: 6 }) ?? "")];
