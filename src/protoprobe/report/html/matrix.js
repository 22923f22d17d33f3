// The matrix's filters and keys.

const filters = document.getElementById("filters");
const chips = all("a.chip");
const rows = all(".matrix tbody tr");
const isShown = (node) => !node.closest("[hidden]");
const chipsOf = (node) => all("a.chip", node).filter(isShown);

function fits(row, show) {
  if (!show) return true;
  const columns = all("td", row).filter((column) => !column.hidden);
  const verdicts = columns.map((column) => all("a.chip", column).map((chip) => chip.dataset.verdict));
  if (show === "differs") return new Set(verdicts.map(String)).size > 1;
  if (show === "trouble") return columns.some((column) => column.querySelector(".chip:not(.good)"));
  if (show === "changed") return columns.some((column) => column.querySelector("[data-changed]"));
  return verdicts.flat().includes(show);
}

function applyFilters() {
  const { search, show, area, provider = "" } = Object.fromEntries(new FormData(filters));
  const words = search.toLowerCase().split(/\s+/);
  for (const table of all(".area")) {
    for (const cell of all("thead th + th, td", table)) {
      cell.hidden = provider !== "" && cell.cellIndex !== Number(provider) + 1;
    }
    const own = all("tbody tr", table);
    for (const row of own) {
      const text = `${table.dataset.area}.${row.cells[0].textContent} ${row.dataset.rules ?? ""}`.toLowerCase();
      const isInArea = !area || area === table.dataset.area;
      row.hidden = !(isInArea && words.every((word) => text.includes(word)) && fits(row, show));
    }
    table.hidden = own.every((row) => row.hidden);
  }
  const shown = rows.filter(isShown).length;
  filters.elements.shown.value = shown ? `${shown} of ${rows.length} rows` : "No row matches";
  makeTabStop(chips.find(isShown));
}

// The whole matrix is one stop for the Tab key.
let tabStop;
function makeTabStop(chip) {
  if (tabStop) tabStop.tabIndex = -1;
  tabStop = chip;
  if (chip) chip.tabIndex = 0;
}

function neighbour(chip, key) {
  const row = chip.closest("tr");
  const across = chipsOf(row);
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -1, ArrowDown: 1 }[key];
  if (key === "Home" || key === "End") return across.at(key === "Home" ? 0 : -1);
  if (key === "ArrowLeft" || key === "ArrowRight") return across[across.indexOf(chip) + step] ?? chip;
  if (!step) return undefined;
  const column = chip.closest("td");
  const down = rows.map((other) => chipsOf(other.cells[column.cellIndex])).filter((found) => found.length);
  const next = down[down.findIndex((found) => found.includes(chip)) + step] ?? [chip];
  return next[chipsOf(column).indexOf(chip)] ?? next[0];
}

if (filters) {
  for (const chip of chips) chip.tabIndex = -1;
  makeTabStop(chips[0]);
  filters.elements.shown.value = `${rows.length} of ${rows.length} rows`;
  filters.addEventListener("input", applyFilters);
  filters.addEventListener("submit", (event) => event.preventDefault());
  document.addEventListener("focusin", ({ target }) => target.matches("a.chip") && makeTabStop(target));
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, dialog")) return;
    const next =
      event.key === "/" ? filters.elements.search : event.target.matches("a.chip") && neighbour(event.target, event.key);
    if (next) {
      event.preventDefault();
      next.focus();
    }
  });
}
