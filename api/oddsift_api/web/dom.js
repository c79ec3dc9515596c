// Building elements. Text only ever becomes a text node, so a cell can never be markup.

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  fill(element, ...children);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
}

export const muted = (...children) => h("p", { class: "muted" }, children);

export const problem = (error) => h("p", { class: "problem", role: "alert" }, error.message);

export const card = (title, ...children) =>
  h("section", { class: "card stack", "aria-label": title }, h("h2", {}, title), children);

export const heading = (text) => h("h1", { tabindex: -1 }, text);

export function table(label, titles, rows) {
  const head = h("tr", {}, titles.map((title) => h("th", { scope: "col" }, title)));
  const line = ([first, ...rest]) =>
    h("tr", {}, h("th", { scope: "row" }, first), rest.map((cell) => h("td", {}, cell)));
  const content = h("table", {}, h("thead", {}, head), h("tbody", {}, rows.map(line)));
  return h("div", { class: "scroll", role: "region", "aria-label": label, tabindex: 0 }, content);
}

// `choices` holds pairs of a value and its name.
export function select(choices, chosen, attributes = {}) {
  const option = ([value, name]) => h("option", { value, selected: value === chosen }, name);
  return h("select", attributes, choices.map(option));
}

export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

// Runs an action, and shows its failure in `place`.
export async function attempt(place, action) {
  try {
    fill(place);
    return await action();
  } catch (error) {
    fill(place, problem(error));
  }
}

// The same, with the clicked button off until the action ends.
export async function whileBusy({ target }, place, action) {
  target.disabled = true;
  await attempt(place, action);
  target.disabled = false;
}
