// One exchange: what came back, what was sent, and how to send it again.

const block = (text, className = "") => element("pre", { className, tabIndex: 0 }, text);

function fold(title, open, ...content) {
  return element("details", { className: "fold", open }, element("summary", {}, title), content);
}

function copyButton(label, text) {
  const button = element("button", { type: "button", ariaLive: "polite" }, label);
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      button.textContent = "The browser does not allow copying here";
    }
    setTimeout(() => (button.textContent = label), 2000);
  });
  return button;
}

// Chunks mostly repeat one envelope. Dimming what a chunk shares with the one before leaves the news.
function dimmed(text, before = "") {
  let shared = 0;
  while (shared < text.length && text[shared] === before[shared]) shared++;
  const cut = text.lastIndexOf('"', shared) + 1;
  return cut > 20 ? [element("span", { className: "repeated" }, text.slice(0, cut)), text.slice(cut)] : text;
}

function chunkList(events, findings) {
  const items = events.map(([number, name, data], position) => {
    const skipped = number - (position ? events[position - 1][0] + 1 : 0);
    const own = findings.filter((finding) => finding.event === number);
    const marks = own.map(({ level, rule }) => badge({ ...level, words: `${level.words}: ${rule}` }));
    const text = element("samp", {}, name && element("b", {}, `${name} `), dimmed(data, events[position - 1]?.[2]));
    const item = element(
      "li",
      { className: own.length ? `offending ${own[0].level.tone}` : "" },
      element("span", { className: "number" }, String(number)),
      element("div", {}, marks, text),
    );
    return [skipped > 0 && element("li", { className: "skipped" }, `${skipped} not shown`), item];
  });
  return element("ol", { className: "chunks", tabIndex: 0, ariaLabel: "Chunks" }, items);
}

// Streams with nothing to point at are stored only as they came, which is an event to a paragraph or a line.
function plainChunks(text) {
  const parts = text.split(/\n\r?\n/.test(text) ? /(?:\r?\n){2,}/ : /\r?\n(?=\{)/).filter(Boolean);
  return parts.length > 1 && parts.map((part, number) => [number, "", part]);
}

function exchangeView(exchange, findings) {
  const laidOut = indented(exchange.body);
  const events = exchange.events ?? (!exchange.reply && laidOut === exchange.body && plainChunks(exchange.body));
  const status = exchange.status ? `HTTP ${exchange.status}` : "no response";
  const headers = (pairs) => pairs.map(([name, value]) => `${name}: ${value}\n`).join("");
  return [
    exchange.mishap && element("p", { className: "notice" }, exchange.mishap),
    exchange.isCut && element("p", { className: "notice" }, "Only the start of this long exchange is shown."),
    exchange.reply?.length > 0 && fold("The reply, assembled", true, facts(exchange.reply)),
    fold(`Response: ${status}${exchange.time}`, true, events ? chunkList(events, findings) : block(laidOut || "(no body)")),
    fold("Raw response", false, block(`${headers(exchange.headers)}\n${exchange.body}`, "raw")),
    fold("Request", true, block(`${exchange.target}\n${headers(exchange.requestHeaders)}\n${indented(exchange.request)}`)),
    fold(
      "Send it again",
      true,
      exchange.curl
        ? [block(exchange.curl, "curl"), copyButton("Copy the curl line", exchange.curl)]
        : quiet("The request is too long for a command line."),
    ),
  ];
}
