// The dialog that a cell opens. The address is the only state, so links and the Back button work.

const dialog = document.getElementById("cell");
const LEFT_OUT = "Not in this page: it was left out for size, or not recorded. Look in the run's own files";

function findingView(finding, showEvidence) {
  const label = finding.event === null ? "Show the exchange" : "Show where";
  return element(
    "section",
    { className: `finding ${finding.level.tone}` },
    element("h3", {}, badge(finding.level), element("code", {}, finding.rule)),
    finding.requirement && element("p", {}, prose(finding.requirement)),
    facts(finding.facts, (text, name) => (finding.quoted.includes(name) ? element("samp", {}, text) : prose(text))),
    finding.exchange && element("button", { type: "button", onclick: () => showEvidence(finding) }, label),
  );
}

function evidenceView(cell) {
  const panel = element("div", { className: "exchange", tabIndex: -1 });
  const findingsOf = (id) => cell.findings.filter((finding) => finding.exchange === id);
  const buttons = cell.exchanges.map(({ id }, position) => {
    const [worst] = findingsOf(id);
    const label = `#${position + 1}${worst ? ` ${worst.level.sign} ${worst.level.words}` : ""}`;
    return element("button", { type: "button", className: worst?.level.tone ?? "", onclick: () => show(id) }, label);
  });

  let latest;
  async function show(id) {
    const chosen = (latest = cell.exchanges.find((exchange) => exchange.id === id));
    const exchange = chosen?.key && (await record(chosen.key));
    if (latest !== chosen) return;
    buttons.forEach((button, position) => (button.ariaPressed = String(cell.exchanges[position] === chosen)));
    const content = exchange ? exchangeView(exchange, findingsOf(id)) : quiet(`${LEFT_OUT} for exchange ${id}.`);
    panel.replaceChildren(element("div", {}, content));
  }

  const total = Math.max(cell.sent, buttons.length);
  const title = total > buttons.length ? `${buttons.length} of ${total} exchanges` : "Exchanges";
  const picker = element("div", { className: "picker" }, element("h3", {}, title), buttons);
  return { nodes: buttons.length ? [picker, panel] : quiet("No exchange is recorded."), panel, show };
}

function centreOffending(panel, number) {
  const marked = all(".offending", panel);
  const chunk = marked.find((item) => item.firstChild.textContent === String(number)) ?? marked[0];
  if (chunk) chunk.parentNode.scrollTop = chunk.offsetTop - chunk.parentNode.clientHeight / 3;
  return chunk;
}

function heading(chip, cell) {
  const provider = chip.closest("table").rows[0].cells[chip.closest("td").cellIndex];
  const close = element("button", { type: "button", autofocus: true, onclick: () => dialog.close() }, "Close");
  return element(
    "header",
    {},
    element("h2", { id: "cell-title" }, cell?.probe ?? chip.closest("tr").cells[0].firstChild.textContent),
    element("div", { className: "actions" }, copyButton("Copy link", location.href), close),
    element("p", {}, cell?.badges.map((each) => [badge(each), " "]), "on ", [...provider.cloneNode(true).childNodes]),
  );
}

async function openCell(chip) {
  const cell = await record(chip.dataset.key);
  if (chip.hash !== location.hash) return;
  const content = element("div", { className: "content", tabIndex: 0 });
  dialog.replaceChildren(heading(chip, cell), content);
  if (!dialog.open) dialog.showModal();
  if (!cell) return content.append(quiet(`${LEFT_OUT}.`));

  const evidence = evidenceView(cell);
  async function showEvidence(finding) {
    await evidence.show(finding.exchange);
    evidence.panel.focus({ preventScroll: true });
    (centreOffending(evidence.panel, finding.event) ?? evidence.panel).scrollIntoView({ block: "center" });
  }
  const parts = [
    cell.requirement && element("p", { className: "requirement" }, prose(cell.requirement)),
    cell.trials && quiet(cell.trials),
    cell.reason && element("p", { className: "notice" }, prose(cell.reason)),
    cell.findings.map((finding) => findingView(finding, showEvidence)),
    cell.measures.length > 0 && fold("Measures", !cell.findings.length, facts(cell.measures)),
    evidence.nodes,
  ];
  content.append(element("div", {}, parts));
  await evidence.show(cell.findings.find((finding) => finding.exchange)?.exchange ?? cell.exchanges[0]?.id);
  centreOffending(evidence.panel);
}

let current;
function follow() {
  const chip = chips.find((candidate) => candidate.hash === location.hash);
  if (!chip) return dialog.close();
  current = chip;
  // Closing returns the focus to where it was, and someone who arrived by a link should land on the cell.
  if (document.activeElement === document.body) chip.focus();
  return openCell(chip);
}

dialog.addEventListener("close", () => {
  if (!dialog.open && location.hash === current?.hash) history.replaceState(null, "", location.href.split("#")[0]);
});
dialog.addEventListener("mousedown", (event) => event.target === dialog && dialog.close());
addEventListener("hashchange", follow);
follow();
