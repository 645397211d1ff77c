// The address holds the whole view, so each has a link and Back works.

function currentView() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

function addressOf(view) {
  const given = Object.entries(view).filter(([, value]) => value != null && value !== "");
  return "#" + new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
}

function addressWith(changes) {
  return addressOf({ ...currentView(), ...changes });
}

// A case is addressed by its names, so that a link outlives a new run of the same suites.
function caseAddress({ suite, task, model }, more = {}) {
  return addressOf({ suite, task, model, ...more });
}

function caseAt({ suite, task, model }) {
  return data.cases.find((caseData) => caseData.suite === suite && caseData.task === task && caseData.model === model);
}
