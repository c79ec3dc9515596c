// Whether reviews still find anomalies.

import { get } from "../api.js";
import { chart } from "../charts.js";
import { card, fill, h } from "../dom.js";

export function progressPanel({ path }) {
  const [figures, trouble] = [h("dl", { class: "figures" }), h("div")];
  const [figure, draw] = chart("medium");

  async function refresh() {
    const stats = await get(`${path}/stats`);
    const rate = stats.recent_hit_rate === null ? "–" : `${Math.round(100 * stats.recent_hit_rate)}%`;
    const shown = { found: stats.found, reviews: stats.reviews, "recent hit rate": rate, "since last hit": stats.reviews_since_last_hit };
    fill(figures, Object.entries(shown).map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))));
    const points = [{ reviews: 0, found: 0 }, ...stats.curve];
    const axis = (most) => ({ range: [0, Math.max(5, most * 1.05)], tickformat: ",d", nticks: 5 });
    const curve = (colours) => ({
      traces: [{ x: points.map((each) => each.reviews), y: points.map((each) => each.found), mode: "lines", line: { color: colours.hit, width: 2.5 } }],
      x: axis(stats.reviews),
      y: axis(stats.found),
    });
    draw("Found, by review. Stop when it goes flat.", `${stats.found} found in ${stats.reviews} reviews.`, stats.reviews && curve);
  }
  return { element: card("Progress", figures, figure, trouble), trouble, refresh };
}
