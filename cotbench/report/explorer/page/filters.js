// What a view of a case shows: its two arms, its measure, and the items that pass its filters.

function selection(caseData, view) {
  const named = (label, side) => caseData.columns.find((column) => column.label === label) ?? caseData.columns[caseData.pair[side]];
  const columns = [...new Set([named(view.left, 0), named(view.right, 1)])];
  const measure = caseData.measures.find(({ name }) => name === view.measure) ?? caseData.measures[0];
  const words = (view.search ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  // The baseline's arms count only where they are shown.
  const all = caseData.columns.filter((column) => columns.includes(column) || !column.label.endsWith(" (baseline)"));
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

function filtersOf({ caseData, columns, all, measure }) {
  const name = measure?.name;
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
    ["unread", ["unread in any arm", (_, place) => all.some((column) => FAULTS.unread(column, place))]],
    ["truncated", ["cut off in any arm", (_, place) => all.some((column) => FAULTS.truncated(column, place))]],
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
  const whole = [caseData.items[place], ...texts].join("\n").toLowerCase();
  return words.every((word) => whole.includes(word));
}

function matchingPlaces(shown, view) {
  const { caseData, words } = shown;
  const filters = filtersOf(shown);
  const [, passes] = filters.get(view.show) ?? filters.get("");
  return [...caseData.items.keys()]
    .filter((place) => passes(shown, place))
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
  const message = `${counted(sum(all), "reply", "replies")} over all arms.`;
  return { unknown, message: unknown ? `${message} Which items have ${unknown} of them is unknown, as the replies were not kept.` : message };
}
