const CHART = { width: 420, height: 220, left: 46, right: 24, top: 10, bottom: 46, marked: 12 };
const LINE_COLOURS = ["#1f83c9", "#d55e00", "#009e73", "#c2639a", "#b37c00", "#8670e0", "#808080"];
const DASHES = ["none", "6 3", "2 3"];

function lineLook(place) {
  const dashes = DASHES[Math.floor(place / LINE_COLOURS.length) % DASHES.length];
  return `--line-colour: ${LINE_COLOURS[place % LINE_COLOURS.length]}; stroke-dasharray: ${dashes}`;
}

function spread(least, most, from, to) {
  return (value) => from + (most > least ? (value - least) / (most - least) : 0.5) * (to - from);
}

// Returns three to six round numbers that enclose the values.
function roundLevels(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const rough = (most - least || Math.abs(most) || 1) / 4;
  const step = [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  const first = Math.floor(least / step);
  return Array.from({ length: Math.ceil(most / step) - first + 1 }, (_, i) => (first + i) * step);
}

// Draws the Chart of core/chart.py. A point is [x, y, low, high]. With a view, it is a link.
function chart({ across, up, series, ticks = [], log, mark, rules = [], span = [], band = [], title }, names = [series[0].name]) {
  const { width, height, left, right, top, bottom } = CHART;
  const allPoints = series.flatMap((line) => line.points);
  const places = [...new Set(allPoints.map(([at]) => at))].sort((a, b) => a - b);
  const warp = log ? Math.log : (value) => value;
  const margin = ticks.length && series[0].look && series[0].look !== "line" ? [-0.5, ticks.length - 0.5] : [];
  const ends = [places[0], places.at(-1), ...margin];
  const along = spread(warp(Math.min(...ends)), warp(Math.max(...ends)), left + 8, width - right);
  const x = (value) => along(warp(value));
  const heights = [...allPoints.flatMap((point) => point.slice(1)), ...span, ...band, ...rules];
  const levels = roundLevels(heights.filter((value) => value != null));
  const y = spread(levels[0], levels.at(-1), height - bottom, top);
  const label = (at) => ticks[Math.round(at)] ?? short(at);
  const labelled = [];
  const room = (at) => 6.2 * label(at).length + 8;
  // Labels that would touch take turns on a second row. Only many of them are thinned out.
  const isStaggered = ticks.length <= CHART.marked && ticks.some((_, at) => at > 0 && x(at) - x(at - 1) < (room(at) + room(at - 1)) / 2);
  const inside = (at) => at >= Math.min(...ends) && at <= Math.max(...ends);
  for (const at of (ticks.length ? [...ticks.keys()] : log ? places : roundLevels(places)).filter(inside)) {
    if (labelled.length === 0 || (ticks.length > 0 && ticks.length <= CHART.marked) || x(at) - x(labelled.at(-1)) > Math.max(35, room(at))) labelled.push(at);
  }
  const path = (points) => points.map(([at, value]) => `${x(at)},${y(value)}`).join(" ");
  const box = (kind, from, to, low, high) => svg("rect", { class: kind, x: from, width: to - from, y: high, height: low - high });
  const drawn = ({ name, points, look = "line", views = [] }) => {
    const bounded = points.filter(([, , low, high]) => low != null && high != null);
    const outline = [...bounded.map(([at, , low]) => [at, low]), ...bounded.map(([at, , , high]) => [at, high]).reverse()];
    const dot = ([at, value, low, high], place) => {
      const view = views[place];
      const interval = low == null || high == null || look === "area" ? "" : ` (${short(low)} to ${short(high)})`;
      const tooltip = `${name || up} at ${label(at)}: ${short(value)}${interval}`;
      const size = points.length > CHART.marked && !view ? 2 : 4;
      const circle = svg("circle", { cx: x(at), cy: y(value), r: size, "data-says": !view && tooltip }, svg("title", {}, tooltip));
      const bar = look === "bars" && box("bar", x(at - 0.2), x(at + 0.2), y(0), y(value));
      const link = { href: caseAddress(currentView(), view), "data-jumps": !view?.model && "", "aria-label": tooltip };
      return view ? svg("a", link, bar, circle) : [bar, circle];
    };
    const isJoined = ["line", "area"].includes(look) && points.length > 1;
    return svg(
      "g",
      { class: "line", style: lineLook(names.indexOf(name)) },
      isJoined
        ? [svg("polygon", { points: path(outline) }), svg("polyline", { points: path(points) })]
        : bounded.map(([at, , low, high]) => svg("polyline", { points: path([[at, low], [at, high]]) })),
      (look !== "area" || points.length <= CHART.marked) && points.map(dot),
    );
  };
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": across ? `${up} against ${across}` : up },
    mark && box("marked", x(mark[0] - 0.5), x(mark[1] + 0.5), height - bottom, top),
    band.length > 0 && box("band", left, width - right, y(band[0]), y(band[1])),
    rules.map((value) => svg("line", { class: "zero", x1: left, x2: width - right, y1: y(value), y2: y(value) })),
    levels.map((value) => [
      !rules.includes(value) && svg("line", { class: "axis", x1: left, x2: width - right, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 5, y: y(value) + 4, "text-anchor": "end" }, short(value)),
    ]),
    series.map(drawn),
    labelled.map((at) => svg("text", { x: x(at), y: height - bottom + 14 + 12 * (isStaggered && at % 2), "text-anchor": "middle" }, label(at).replaceAll("\n", ", "))),
    svg("text", { x: (left + width) / 2, y: height - 4, "text-anchor": "middle" }, across),
  );
  const keys = series.filter(({ name }) => name).map(({ name }) => html("span", { class: "key", style: lineLook(names.indexOf(name)) }, name));
  const legend = [keys, mark && html("span", { class: "key marked" }, mark[2])];
  return html("figure", {}, html("figcaption", {}, title ? `${title}: ${up}` : up), picture, legend);
}

// Makes one line of the values, whose ticks are `first` and the numbers after it.
function sequence(name, values, first) {
  const points = values.map((value, place) => [place, value]).filter(([, value]) => value != null);
  return { series: [{ name, points }], ticks: values.map((_, place) => String(place + first)) };
}

function verdictCharts(caseData) {
  const names = [...new Set(caseData.charts.flatMap(({ series }) => series.map((line) => line.name)))];
  const captions = new Set(caseData.charts.map(({ caption }) => caption));
  const group = (caption) => {
    const specs = caseData.charts.filter((spec) => spec.caption === caption);
    const charts = specs.map((spec) => chart(spec, names));
    return [html("div", { class: "charts curves" }, charts), html("small", {}, caption)];
  };
  return [...captions].map(group);
}

// Draws the difference of two arms, or each alone: counts from two models are never subtracted.
function layerCharts(columns, pick, scope) {
  const withLayers = columns.filter((column) => column.layers && pick(column.layers.values));
  const draw = ({ first, of, counted: stretch }, name, values, rules) => {
    const mark = stretch && [...stretch, "the layers that the verdict counts"];
    return chart({ across: "layer", up: `Active neurons by layer ${of === "the whole reply" ? "in the whole reply" : "as the verdict counts them"}, ${scope}`, ...sequence(name, values, first), mark, rules });
  };
  const [left, right] = withLayers;
  if (right && left.layers.network === right.layers.network) {
    const [before, after] = withLayers.map((column) => pick(column.layers.values));
    return draw(left.layers, `${right.label} minus ${left.label}`, after.map((count, layer) => count - before[layer]), [0]);
  }
  return withLayers.map((column) => draw(column.layers, column.label, pick(column.layers.values), []));
}

// The charts by layer are folded where the verdict is about something else.
function layerView(columns, pick, scope) {
  const charts = html("div", { class: "charts" }, layerCharts(columns, pick, scope));
  return columns[0].layers?.of === "the whole reply" ? folded(`Neurons ${scope}`, charts) : charts;
}

function meanByLayer(values) {
  const known = values.filter(Boolean);
  return known[0]?.map((_, layer) => known.reduce((sum, counts) => sum + counts[layer], 0) / known.length);
}
