const CHART = { width: 420, height: 200, left: 46, right: 24, top: 10, bottom: 36, marked: 12 };
const LINE_COLOURS = ["#1f83c9", "#d55e00", "#009e73", "#cc79a7", "#c78a00", "#56b4e9", "#8c8c8c"];
const DASHES = ["none", "6 3", "2 3"];

function lineLook(place) {
  const dashes = DASHES[Math.floor(place / LINE_COLOURS.length) % DASHES.length];
  return `--line-colour: ${LINE_COLOURS[place % LINE_COLOURS.length]}; stroke-dasharray: ${dashes}`;
}

function spread(least, most, from, to) {
  return (value) => from + (most > least ? (value - least) / (most - least) : 0.5) * (to - from);
}

// Three to six round numbers that enclose the values.
function roundLevels(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const rough = (most - least || Math.abs(most) || 1) / 4;
  const step = [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(rough))).find((each) => each >= rough);
  const first = Math.floor(least / step);
  return Array.from({ length: Math.ceil(most / step) - first + 1 }, (_, i) => (first + i) * step);
}

// A point is [x, y, low, high]. With `ticks`, x is a place among them, and without, it is on a log scale.
// `band` is one interval for all points. With `linkTo`, the points are not joined, and each leads somewhere.
function chart({ across, up, series, ticks, mark, zero, range = [], band = [], linkTo }, names = [series[0].name]) {
  const { width, height, left, right, top, bottom } = CHART;
  const every = series.flatMap((line) => line.points);
  const places = [...new Set(every.map(([at]) => at))].sort((a, b) => a - b);
  const warp = ticks.length ? (value) => value : Math.log;
  const along = spread(warp(places[0]), warp(places.at(-1)), left + 8, width - right);
  const x = (value) => along(warp(value));
  const heights = [...every.flatMap((point) => point.slice(1)), ...range, ...band, zero ? 0 : null];
  const levels = roundLevels(heights.filter((value) => value != null));
  const y = spread(levels[0], levels.at(-1), height - bottom, top);
  const label = (at) => ticks[at] ?? short(at);
  const labelled = [];
  for (const at of places) {
    if (labelled.length === 0 || x(at) - x(labelled.at(-1)) > Math.max(35, 7 * label(at).length)) labelled.push(at);
  }
  const path = (points) => points.map(([at, value]) => `${x(at)},${y(value)}`).join(" ");
  const drawn = ({ name, points }) => {
    const bounded = points.filter(([, , low, high]) => low != null && high != null);
    const outline = [...bounded.map(([at, , low]) => [at, low]), ...bounded.map(([at, , , high]) => [at, high]).reverse()];
    const dot = ([at, value, low, high]) => {
      const said = `${name} at ${label(at)}: ${short(value)}${low == null || high == null ? "" : ` (${short(low)} to ${short(high)})`}`;
      const size = points.length > CHART.marked && !linkTo ? 2 : 3.5;
      const circle = svg("circle", { cx: x(at), cy: y(value), r: size, "data-says": !linkTo && said }, svg("title", {}, said));
      return linkTo ? svg("a", { href: linkTo(at), tabindex: -1 }, circle) : circle;
    };
    return svg(
      "g",
      { class: "line", style: lineLook(names.indexOf(name)) },
      svg(points.length > 1 ? "polygon" : "polyline", { points: path(outline) }),
      !linkTo && svg("polyline", { points: path(points) }),
      points.map(dot),
    );
  };
  const box = (kind, from, to, low, high) => svg("rect", { class: kind, x: from, width: to - from, y: high, height: low - high });
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${up} against ${across}` },
    mark && box("marked", x(mark[0] - 0.5), x(mark[1] + 0.5), height - bottom, top),
    band.length > 0 && band.every((end) => end != null) && box("band", left, width - right, y(band[0]), y(band[1])),
    levels.map((value) => [
      svg("line", { class: zero && value === 0 ? "zero" : "axis", x1: left, x2: width - right, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 5, y: y(value) + 4, "text-anchor": "end" }, short(value)),
    ]),
    series.map(drawn),
    labelled.map((at) => svg("text", { x: x(at), y: height - bottom + 14, "text-anchor": "middle" }, label(at))),
    svg("text", { x: (left + width) / 2, y: height - 4, "text-anchor": "middle" }, across),
  );
  const keys = series.map(({ name }) => html("span", { class: "key", style: lineLook(names.indexOf(name)) }, name));
  const legend = [keys, mark && html("span", { class: "key marked" }, mark[2])];
  return html("figure", {}, html("figcaption", {}, up), picture, legend);
}

// One line of values that belong to `first` and the numbers after it.
function sequence(name, values, first) {
  const points = values.map((value, place) => [place, value]).filter(([, value]) => value != null);
  return { series: [{ name, points }], ticks: values.map((_, place) => String(place + first)) };
}

function drawChart(own) {
  if (own.byDraw.length === 0) return null;
  const up = `The verdict's estimate in each draw${own.unit && `, in ${own.unit}`}. The band is its interval.`;
  const linkTo = (place) => caseAddress(own, { draw: place + 1 });
  return chart({ across: "draw", up, ...sequence(own.statistic, own.byDraw, 1), band: own.interval, zero: true, linkTo });
}

function verdictCharts(own) {
  if (own.charts.length === 0) return null;
  const names = [...new Set(own.charts.flatMap((each) => each.series.map((line) => line.name)))];
  return [html("div", { class: "charts curves" }, own.charts.map((each) => chart(each, names))), html("small", {}, own.chartCaption)];
}

// Counts from two models are never subtracted.
function layerCharts(columns, pick, scope) {
  const having = columns.filter((column) => column.layers && pick(column.layers.values));
  const draw = ({ first, of, counted: stretch }, name, values, zero) => {
    const mark = stretch && [...stretch, "the layers that the verdict counts"];
    return chart({ across: "layer", up: `Active neurons by layer ${of === "the whole reply" ? "in the whole reply" : "as the verdict counts them"}, ${scope}`, ...sequence(name, values, first), mark, zero });
  };
  const [left, right] = having;
  if (right && left.layers.network === right.layers.network) {
    const [before, after] = having.map((column) => pick(column.layers.values));
    return draw(left.layers, `${right.label} less ${left.label}`, after.map((count, layer) => count - before[layer]), true);
  }
  return having.map((column) => draw(column.layers, column.label, pick(column.layers.values), false));
}

// Folded where the verdict is about something else.
function layerView(columns, pick, scope) {
  const charts = html("div", { class: "charts" }, layerCharts(columns, pick, scope));
  return columns[0].layers?.of === "the whole reply" ? folded(`Neurons ${scope}`, charts) : charts;
}

function meanByLayer(values) {
  const known = values.filter(Boolean);
  return known[0]?.map((_, layer) => known.reduce((sum, own) => sum + own[layer], 0) / known.length);
}
