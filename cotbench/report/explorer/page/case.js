const FEW_ROWS = 6; // A longer table or list is folded.

let isTyping = false; // One search is one step back, however many letters it has.

function search({ target }) {
  history[isTyping ? "replaceState" : "pushState"](null, "", addressWith({ search: target.value, item: null }));
  isTyping = true;
  showSelection(caseAt(currentView()), currentView());
}

// Returns each menu's title, options and choice, and whether changing it keeps the item.
function menusOf(shown, view) {
  const { caseData, columns, measure } = shown;
  const arms = caseData.columns.map(({ label, means }) => [label, measure?.name in means ? `${label}, ${means[measure.name]}` : label]);
  const listed = (names, blank) => [...(blank ? [["", blank]] : []), ...names.map((name) => [name, name])];
  const draws = [...new Set(caseData.draws ?? [])].sort((a, b) => a - b).map((draw) => String(draw + 1));
  return {
    measure: ["Measure", listed(caseData.measures.map(({ name }) => name)), measure?.name, true],
    left: ["Left", arms, columns[0].label, true],
    right: ["Right", arms, columns.at(-1).label, true],
    show: ["Show", [...filtersOf(shown)].map(([name, [text]]) => [name, text]), view.show],
    part: ["Task", listed(caseData.tasks, "all"), view.part],
    draw: ["Draw", listed(draws, "all"), view.draw],
    shade: ["Shade by", listed(Object.keys(SHADES), "nothing"), view.shade, true],
  };
}

function controls(caseData, view) {
  const menu = ([name, [title, options, , keepsItem]]) => {
    const change = ({ target }) => (location.hash = addressWith({ [name]: target.value, ...(keepsItem ? {} : { item: null }) }));
    return options.length > 1 && html("label", {}, `${title} `, html("select", { id: name, change, "aria-label": title }));
  };
  const field = html("input", { id: "search", type: "search", input: search, change: () => (isTyping = false) });
  return html("div", { class: "controls" }, Object.entries(menusOf(selection(caseData, view), view)).map(menu), html("label", {}, "Search ", field));
}

// A menu keeps its options unless they change, or it would lose what is being typed into it.
function fillControls(shown, view) {
  for (const [name, [, options, chosen]] of Object.entries(menusOf(shown, view))) {
    const menu = document.getElementById(name);
    if (!menu) continue;
    if (menu.dataset.options !== JSON.stringify(options)) {
      menu.replaceChildren(...options.map(([value, text]) => html("option", { value }, text)));
      menu.dataset.options = JSON.stringify(options);
    }
    menu.value = options.some(([value]) => value === chosen) ? chosen : options[0][0];
  }
  const field = document.getElementById("search");
  if (field.value !== (view.search ?? "")) field.value = view.search ?? "";
}

// With an arm beside the baseline's, their difference comes first, and not the claim's verdict.
function gateNotice({ caseData, columns: [left, right], measure }) {
  const beside = ({ arm }) => [left.label, right?.label].sort().join() === [arm, `${arm} (baseline)`].join();
  const gateChange = caseData.changes?.find((change) => beside(change) && change.measure === measure?.name);
  return html(
    "div",
    {},
    gateChange && html("p", { class: "notice" }, coloured(gateChange.change), ": ", gateChange.said),
    caseData.turned && html("p", { class: "notice" }, caseData.turned),
  );
}

function showSelection(caseData, view) {
  const shown = selection(caseData, view);
  fillControls(shown, view);
  document.getElementById("gate").replaceChildren(gateNotice(shown));
  showItems(shown, view);
  const [whole, pair] = [document.getElementById("whole"), shown.columns.map((column) => column.label).join()];
  if (whole.dataset.pair !== pair && shown.columns[0].layers?.of === "the whole reply") {
    whole.replaceChildren(layerView(shown.columns, meanByLayer, "over this page's items"));
    whole.dataset.pair = pair;
  }
}

function caseView(caseData, view) {
  const part = (title, size, content) => (size > FEW_ROWS ? folded(title, content) : [html("small", {}, title), content]);
  return [
    html("h1", { tabindex: -1 }, caseData.controls && "Control: ", caseData.claim),
    html("div", { id: "gate" }),
    html("p", {}, caseData.changes && "The claim is ", coloured(caseData.verdict), ` on ${caseData.task}, ${caseData.model}: ${caseData.sentence}`),
    caseData.finding !== caseData.sentence && html("p", { class: "quiet" }, caseData.finding.replace(/\.?$/, ". "), caseData.covers && `It covers ${caseData.covers}.`),
    caseData.paper && html("p", { class: "quiet" }, `The paper reports: ${caseData.paper}`),
    caseData.flags.length > 0 && fold(`${caseData.shortFlags ? "⚑ " : ""}${counted(caseData.flags.length, "note")}`, caseData.flags.length <= FEW_ROWS, bullets(caseData.flags)),
    caseData.tables.map(({ title, headers, rows }) => part(title, rows.length, table(headers, rows))),
    verdictCharts(caseData),
    caseData.items.length < caseData.total && html("p", { class: "notice" }, data.trimmed),
    caseData.pair && [controls(caseData, view), html("div", { class: "browser" }, html("nav", { "aria-label": "Items" }), html("div", { id: "item" }))],
    html("div", { class: "charts" }, html("div", { id: "whole" })),
  ];
}
