const CURVE = { width: 420, height: 230, left: 46, right: 22, top: 8, bottom: 36, ticks: 6 };
const LINE_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c8c8c"];
const DASHES = ["", "6 3", "2 3"];

function lineLook(place) {
  const dashes = DASHES[Math.floor(place / LINE_COLOURS.length) % DASHES.length];
  return `--line-colour: ${LINE_COLOURS[place % LINE_COLOURS.length]}; stroke-dasharray: ${dashes || "none"}`;
}

// With `ticks`, x is a level's place. Without them it is on a log scale.
function curveChart({ across, up, series, ticks }, names) {
  const { width, height, left, right, top, bottom } = CURVE;
  const every = series.flatMap((line) => line.points);
  const spread = (values, from, to) => {
    const [least, most] = [Math.min(...values), Math.max(...values)];
    return (value) => from + (most > least ? (value - least) / (most - least) : 0.5) * (to - from);
  };
  const warp = ticks.length ? (value) => value : Math.log;
  const along = spread(every.map(([at]) => warp(at)), left + 8, width - right);
  const x = (value) => along(warp(value));
  const heights = every.flatMap((point) => point.slice(1)).filter((value) => value != null);
  const y = spread(heights, height - bottom, top);
  const label = (at) => ticks[at] ?? short(at);
  const marked = [];
  for (const at of [...new Set(every.map(([own]) => own))].sort((a, b) => a - b)) {
    const room = Math.max(width / CURVE.ticks / 2, 7 * label(at).length);
    if (marked.length === 0 || x(at) - x(marked.at(-1)) > room) marked.push(at);
  }
  const drawn = ({ name, points }) => {
    const bounded = points.filter(([, , low, high]) => low != null && high != null);
    const outline = [...bounded.map(([at, , low]) => [at, low]), ...bounded.map(([at, , , high]) => [at, high]).reverse()];
    const path = (own) => own.map(([at, value]) => `${x(at)},${y(value)}`).join(" ");
    const title = ([at, value, low, high]) =>
      `${name} at ${label(at)}: ${short(value)}${low == null || high == null ? "" : ` (${short(low)} to ${short(high)})`}`;
    return svg(
      "g",
      { class: "line", style: lineLook(names.indexOf(name)) },
      svg(points.length > 1 ? "polygon" : "polyline", { points: path(outline) }),
      svg("polyline", { points: path(points) }),
      points.map((point) => svg("circle", { cx: x(point[0]), cy: y(point[1]), r: 3 }, svg("title", {}, title(point)))),
    );
  };
  const [least, most] = [Math.min(...heights), Math.max(...heights)];
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${up} against ${across}` },
    [...new Set([least, (least + most) / 2, most])].map((value) => [
      svg("line", { class: "axis", x1: left, x2: width - right, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 5, y: y(value) + 4, "text-anchor": "end" }, short(value)),
    ]),
    series.map(drawn),
    marked.map((at) => svg("text", { x: x(at), y: height - bottom + 14, "text-anchor": "middle" }, label(at))),
    svg("text", { x: (left + width) / 2, y: height - 4, "text-anchor": "middle" }, across),
  );
  const legend = series.map(({ name }) => html("span", { class: "key", style: lineLook(names.indexOf(name)) }, name));
  return html("figure", { class: "curve" }, html("figcaption", {}, up), picture, legend);
}

function curveViews(own) {
  if (own.charts.length === 0) return null;
  const names = [...new Set(own.charts.flatMap((each) => each.series.map((line) => line.name)))];
  return [html("div", { class: "charts" }, own.charts.map((each) => curveChart(each, names))), html("small", {}, own.chartCaption)];
}
