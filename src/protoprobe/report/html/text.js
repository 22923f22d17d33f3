// Building the DOM. Strings only ever become text nodes.

// Control, bidirectional and other unseen characters, and halves of surrogate pairs.
const UNSEEN = /((?![\n\t])[\p{C}\p{Zl}\p{Zp}])/u;
const JSON_TOKEN = /"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function element(name, properties, ...children) {
  const node = Object.assign(document.createElement(name), properties);
  for (const child of children.flat(Infinity)) {
    if (typeof child === "string") spelt(child).forEach((part) => node.append(part));
    else if (child) node.append(child);
  }
  return node;
}

function spelt(text) {
  return text.split(UNSEEN).map((part, odd) => {
    if (odd % 2 === 0) return part;
    const code = part === "\r" ? "\\r" : `\\u{${part.codePointAt(0).toString(16)}}`;
    return element("span", { className: "unseen" }, code);
  });
}

const prose = (text) => text.split(/`([^`]+)`/).map((part, odd) => (odd % 2 ? element("code", {}, part) : part));

const quiet = (...text) => element("p", { className: "quiet" }, text);

function badge({ tone, sign, words }) {
  const mark = element("span", { className: "sign", ariaHidden: "true" }, sign);
  return element("span", { className: `badge ${tone}` }, mark, words);
}

function facts(pairs, show = (text) => element("samp", {}, text)) {
  const rows = pairs.map(([name, text]) => [element("dt", {}, name), element("dd", {}, show(text, name))]);
  return rows.length > 0 && element("dl", {}, rows);
}

// Works on the text and not the value, which would lose duplicate keys and the digits of large numbers.
function indented(text) {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  let depth = 0;
  const line = (step) => "\n" + "  ".repeat(Math.min(40, (depth += step)));
  const laidOut = text.match(JSON_TOKEN).map((token) => {
    if (token === "{" || token === "[") return token + line(1);
    if (token === "}" || token === "]") return line(-1) + token;
    return token === "," ? token + line(0) : token === ":" ? ": " : token;
  });
  return laidOut.join("");
}

const unpacked = new Map();

// A record from the page's archive, or undefined if it was left out.
async function record(key) {
  const block = document.querySelector(`script[data-keys~="${key}"]`);
  if (!block) return undefined;
  if (!unpacked.has(block)) {
    const bytes = Uint8Array.from(atob(block.textContent), (character) => character.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    unpacked.set(block, new Response(stream).json());
  }
  return (await unpacked.get(block))[key];
}
