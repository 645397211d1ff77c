// The menus and the search above a case's items.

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
    measure: ["Measure", caseData.measures.map(({ name, words }) => [name, words]), measure?.name, true],
    left: ["Left", arms, columns[0].label, true],
    right: ["Right", arms, columns.at(-1).label, true],
    show: ["Show", [...filtersOf(shown)].map(([name, [text]]) => [name, text]), view.show],
    among: ["Among", [...scopesOf(shown)].map(([name, [text]]) => [name, text]), view.among],
    slice: ["Slice", listed([...new Set(slicesOf(caseData).map(({ name }) => name))], "all"), view.slice],
    part: ["Task", listed(caseData.tasks, "all"), view.part],
    draw: ["Draw", listed(draws, "all"), view.draw],
    shade: ["Shade by", listed(Object.keys(SHADES), "nothing"), view.shade, true],
  };
}

function controls(caseData, view) {
  const menu = ([name, [title, options, , keepsItem]]) => {
    const change = ({ target }) => (location.hash = addressWith({ [name]: target.value, ...(keepsItem ? {} : { item: null }) }));
    return options.length > 1 && html("label", {}, html("small", {}, title), html("select", { id: name, change, "aria-label": title }));
  };
  const field = html("input", { id: "search", type: "search", input: search, change: () => (isTyping = false) });
  return html("div", { class: "controls" }, Object.entries(menusOf(selection(caseData, view), view)).map(menu), html("label", {}, html("small", {}, "Search"), field));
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
