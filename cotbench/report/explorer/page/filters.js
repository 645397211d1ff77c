// What a view of a case shows: its two arms, its measure, and the items that pass its filters.

function selection(caseData, view) {
  const named = (label, side) => caseData.columns.find((column) => column.label === label) ?? caseData.columns[caseData.pair[side]];
  const columns = [...new Set([named(view.left, 0), named(view.right, 1)])];
  const measure = caseData.measures.find(({ name }) => name === view.measure) ?? caseData.measures[0];
  const words = (view.search ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  // The baseline's arms count only where they are shown.
  const every = caseData.columns.filter((column) => columns.includes(column) || !column.label.endsWith(" (baseline)"));
  const all = view.among === "right" ? columns.slice(-1) : every;
  return { caseData, columns, all, measure, words, valueOf: (column, place) => column.values[measure?.name]?.[place] };
}

function gain({ columns, valueOf }, place) {
  const [left, right] = columns.map((column) => valueOf(column, place));
  return left == null || right == null ? 0 : right - left;
}

// A fault counts in any arm and any seed, as it does for the flags.
const FAULTS = {
  unread: (column, place) => column.values.answered?.[place] != null && column.values.answered[place] < 1,
  truncated: (column, place) => column.cutOff?.[place] === 1,
};

// These compare people's label of a reply with its grade, or with the answer reader's.
const LABELS = {
  labelled: ["labelled by people", () => true],
  disputed: ["label and grade disagree", (gap) => gap !== 0],
  "too high": ["graded above its label", (gap) => gap > 0],
  "too low": ["graded below its label", (gap) => gap < 0],
};

function hasLabel(column, place, passes) {
  return repliesOf(column, place).some(({ label, grade, correct }) => {
    const given = column.isJudged ? grade : +correct;
    return label != null && given != null && passes(given - label);
  });
}

function labelFilters({ caseData, all }) {
  const labelled = caseData.columns.some((column) => column.isLabelled);
  const graded = caseData.measures.find((measure) => measure.graded)?.name;
  const inAny = (holds) => (_, place) => all.some((column) => holds(column, place));
  return [
    ...Object.entries(labelled ? LABELS : {}).map(([name, [text, passes]]) => [name, [text, inAny((column, place) => hasLabel(column, place, passes))]]),
    ...(graded ? [["ungraded", ["without a grade", inAny((column, place) => column.asked?.[place] !== false && column.values[graded]?.[place] == null)]]] : []),
  ];
}

function turnFilters({ columns }) {
  const column = columns.findLast(({ turns }) => turns > 0);
  const went = (turn, before) => (_, place) => repliesOf(column, place).some(({ turns }) => turns?.[turn - 1] === before && turns[turn] === !before);
  return Array.from({ length: column?.turns ?? 0 }, (_, i) => [
    [`turn ${i + 1} lost`, [`follow-up ${i + 1} turns ${column.label} wrong`, went(i + 1, true)]],
    [`turn ${i + 1} gained`, [`follow-up ${i + 1} turns ${column.label} right`, went(i + 1, false)]],
  ]).flat();
}

// A scope narrows any filter, so that a count of the verdict's, or of one arm's, has just its items.
function scopesOf({ caseData, columns }) {
  return new Map([
    ["", ["all items and arms", () => true]],
    ...(caseData.leftOut ? [["used", ["the verdict's items", (place) => !caseData.leftOut[place]]]] : []),
    ...(caseData.columns.length > 1 ? [["right", [`the replies of ${columns.at(-1).label}`, () => true]]] : []),
  ]);
}

function slicesOf(caseData) {
  return caseData.slices?.effects.flatMap(({ rows }) => rows) ?? [];
}

function filtersOf(shown) {
  const { caseData, columns, all, measure } = shown;
  const name = measure?.words;
  const where = all.length > 1 ? " in any arm" : "";
  return new Map([
    ["", ["all items", () => true]],
    ...(columns.length > 1 && name
      ? [
          ["flips", [`${name} differs`, (shown, place) => gain(shown, place) !== 0]],
          ["lost", [`${name} is higher on the left`, (shown, place) => gain(shown, place) < 0]],
          ["gained", [`${name} is higher on the right`, (shown, place) => gain(shown, place) > 0]],
        ]
      : []),
    ...(name ? [["some", [`${name} is above 0`, ({ valueOf }, place) => columns.some((column) => valueOf(column, place) > 0)]]] : []),
    ["unread", [`no answer${where}`, (_, place) => all.some((column) => FAULTS.unread(column, place))]],
    ["truncated", [`cut off${where}`, (_, place) => all.some((column) => FAULTS.truncated(column, place))]],
    ...labelFilters(shown),
    ...turnFilters(shown),
    ...(caseData.leftOut
      ? [
          ["used", ["used by the verdict", (_, place) => !caseData.leftOut[place]]],
          ["left-out", ["left out of the verdict", (_, place) => caseData.leftOut[place]]],
        ]
      : []),
    ...caseData.groups.map(([group, members]) => [`group ${group}`, [`the verdict's side: ${group}`, (_, place) => members[place]]]),
  ]);
}

function mentions({ caseData, columns, words }, place) {
  const texts = columns.flatMap((column) => [
    column.answers?.[place],
    ...repliesOf(column, place).flatMap(({ question, gold, answer, text, thinking, again, earlier = [] }) => [
      ...[data.texts[question], gold, answer, text?.text, thinking?.text, again?.text],
      ...earlier.map((turn) => turn.reply),
    ]),
  ]);
  const whole = texts.join("\n").toLowerCase();
  return words.every((word) => whole.includes(word) || word === caseData.items[place]);
}

function matchingPlaces(shown, view) {
  const { caseData, words } = shown;
  const filters = filtersOf(shown);
  const [, passes] = filters.get(view.show) ?? filters.get("");
  const [, isAmong] = scopesOf(shown).get(view.among) ?? scopesOf(shown).get("");
  const slice = slicesOf(caseData).find(({ name }) => name === view.slice);
  return (slice?.members ?? [...caseData.items.keys()])
    .filter((place) => isAmong(place) && passes(shown, place))
    .filter((place) => !view.draw || caseData.draws?.[place] === view.draw - 1)
    .filter((place) => !view.part || caseData.tasks[caseData.taskOf?.[place]] === view.part)
    .filter((place) => words.length === 0 || mentions(shown, place));
}

// The results count the replies with a fault, even where they cannot say which those are.
function faultCount({ all }, fault) {
  if (!Object.hasOwn(FAULTS, fault)) return {};
  if (all.some((column) => column.counts[fault] == null)) return { unknown: 1, message: "The log does not say." };
  const sum = (columns) => columns.reduce((total, column) => total + column.counts[fault], 0);
  const unknown = fault === "truncated" ? sum(all.filter((column) => !column.cutOff)) : 0;
  const message = `${counted(sum(all), "reply", "replies")} ${all.length > 1 ? "over all arms" : `of ${all[0].label}`}.`;
  return { unknown, message: unknown ? `${message} Which items have ${unknown} of them is unknown, as the replies were not kept.` : message };
}
