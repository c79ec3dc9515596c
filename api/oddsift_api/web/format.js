// Values and labels as people read them.

export const LABELS = { true_positive: "True positive", false_positive: "False positive", skip: "Skipped" };

export const count = (number, thing) => `${number.toLocaleString()} ${thing}${number === 1 ? "" : "s"}`;

export const signed = (number) =>
  number.toLocaleString(undefined, { signDisplay: "exceptZero", maximumSignificantDigits: 2 });

export const cell = (value) => (value === null ? "empty" : String(value).replace(/^(\d{4}-\d\d-\d\d)T(?=\d\d:)/, "$1 "));

export const time = (iso) =>
  new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const numberColumns = (dataset) =>
  dataset.columns.filter(({ type, role }) => type === "number" && role === "feature").map(({ name }) => name);
