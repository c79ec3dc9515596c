// A column's normal range.

import { call } from "../api.js";
import { attempt, card, fill, h, muted, select, table } from "../dom.js";
import { numberColumns } from "../format.js";

export function rangePanel({ dataset }) {
  const numbers = numberColumns(dataset).map((name) => [name, name]);
  if (!numbers.length) return null;
  const [result, trouble, picker] = [h("div", { class: "stack", "aria-live": "polite" }), h("div"), select(numbers)];

  async function find() {
    fill(result, muted("Fitting…"));
    const json = { dataset_id: dataset.id, column: picker.value, limit: 5 };
    const found = await call("POST", "thresholds", { json }).finally(() => fill(result));
    const rows = found.outliers.map((each) => [each.row_id, each.value, each.tail_probability.toPrecision(2)]);
    fill(
      result,
      h("p", {}, found.summary),
      muted(`Fitted distribution: ${found.distribution.replace("_", " ")}.`),
      rows.length > 0 && table("The rarest values", ["Row", "Value", "Tail probability"], rows),
    );
  }
  const button = h("button", { onclick: () => attempt(trouble, find) }, "Find its range");
  return card("What is normal", h("div", { class: "row" }, h("label", {}, "Column", picker), button), result, trouble);
}
