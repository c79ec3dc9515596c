// Downloading the ranking.

import { request } from "../api.js";
import { card, h, select, whileBusy } from "../dom.js";

const ROWS = [["", "All rows"], ["true_positive", "True positives"], ["false_positive", "False positives"], ["unlabelled", "Unlabelled"]];
const FORMATS = [["csv", "CSV"], ["jsonl", "JSON Lines"], ["parquet", "Parquet"]];

export function exportPanel({ path, dataset }) {
  const rows = select(ROWS, "", { "aria-label": "Rows to export" });
  const format = select(FORMATS, "csv", { "aria-label": "Format" });
  const trouble = h("div");

  // A plain link could not carry the API key.
  async function download() {
    const query = { format: format.value, ...(rows.value && { label: rows.value }) };
    const href = URL.createObjectURL(await (await request("GET", `${path}/export`, { query })).blob());
    h("a", { href, download: `${dataset.name.replace(/\.\w+$/, "")}-reviewed.${format.value}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }
  const onclick = (event) => whileBusy(event, trouble, download);
  const button = h("button", { onclick }, "Download");
  return card("Export", h("div", { class: "row" }, rows, format, button), trouble);
}
