const CHART = { width: 420, height: 130, left: 52, right: 10, top: 8, bottom: 20 };

function short(value) {
  return Number(value.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 6 });
}

// `values` belong to `first` and the numbers after it. With `linkTo`, each is a dot that leads somewhere.
function chart(caption, step, values, { band = [], zero = false, first = 1, range = [], linkTo } = {}) {
  const known = [...values, ...band, ...range, ...(zero ? [0] : [])].filter((value) => value != null);
  const [least, most] = [Math.min(...known), Math.max(...known)];
  const { width, height, left, right, top, bottom } = CHART;
  const x = (place) => left + ((place + 0.5) / values.length) * (width - left - right);
  const y = (value) => top + ((most - value) / (most - least || 1)) * (height - top - bottom);
  const dot = (value, place) => {
    const title = svg("title", {}, `${step} ${place + first}: ${short(value)}`);
    const circle = svg("circle", { cx: x(place), cy: y(value), r: linkTo ? 3.5 : 2 }, title);
    return linkTo ? svg("a", { href: linkTo(place), tabindex: -1 }, circle) : circle;
  };
  const level = (value) => [
    svg("line", { class: "axis", x1: left, x2: width - right, y1: y(value), y2: y(value) }),
    (value === least || value === most || Math.min(y(least) - y(0), y(0) - y(most)) > 12) &&
      svg("text", { x: left - 5, y: y(value) + 4, "text-anchor": "end" }, short(value)),
  ];
  const [low, high] = band;
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": caption },
    [...new Set([least, most, ...(zero ? [0] : [])])].map(level),
    low != null && high != null &&
      svg("rect", { class: "band", x: left, width: width - left - right, y: y(high), height: y(low) - y(high) }),
    !linkTo && svg("polyline", { points: values.map((value, i) => `${x(i)},${y(value)}`).join(" ") }),
    values.map((value, place) => value != null && dot(value, place)),
    svg("text", { x: left, y: height - 4 }, `${step} ${first}`),
    svg("text", { x: width - right, y: height - 4, "text-anchor": "end" }, values.length - 1 + first),
  );
  return html("figure", {}, html("figcaption", {}, caption), picture);
}

function drawChart(own) {
  if (own.byDraw.length === 0) return null;
  const caption = `The estimate in each draw${own.unit && `, in ${own.unit}`}. The band is the interval.`;
  const linkTo = (place) => addressWith({ draw: place + 1, item: null });
  return chart(caption, "draw", own.byDraw, { band: own.interval, zero: true, linkTo });
}

// Counts from two models are never subtracted.
function layerCharts(columns, layers, scope) {
  const [left, right] = columns;
  if (right && layers[0] && layers[1] && left.network === right.network) {
    const differences = layers[1].map((count, layer) => count - layers[0][layer]);
    const caption = `Active neurons by layer, ${right.label} less ${left.label}, ${scope}`;
    return chart(caption, "layer", differences, { zero: true });
  }
  const caption = (column) => `Active neurons by layer, ${column.label}, ${scope}`;
  return columns.map((column, i) => layers[i] && chart(caption(column), "layer", layers[i]));
}
