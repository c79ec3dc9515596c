// Picks the view for the address, and switches the theme.

import { redrawCharts } from "./charts.js";
import { fill, h, muted, problem } from "./dom.js";
import { home } from "./views/home.js";
import { session } from "./views/session.js";

let leaving = new AbortController();

async function route() {
  leaving.abort();
  leaving = new AbortController();
  // Each view gets an element of its own, so that a slow one cannot draw over its successor.
  const place = h("div", {}, muted("Loading…"));
  fill(document.getElementById("view"), place);
  document.title = "oddsift";
  const id = location.hash.match(/^#\/sessions\/(\w+)$/)?.[1];
  try {
    await (id ? session(place, id, leaving.signal) : home(place, leaving.signal));
  } catch (error) {
    fill(place, h("div", { class: "stack narrow" }, problem(error), h("a", { href: "./" }, "Back to the start")));
  }
  place.querySelector("h1")?.focus();
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function showTheme() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? (prefersDark.matches ? "dark" : "light");
  redrawCharts();
}

document.getElementById("theme").addEventListener("click", () => {
  localStorage.setItem("theme", document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  showTheme();
});
prefersDark.addEventListener("change", showTheme);
addEventListener("hashchange", route);
showTheme();
route();
