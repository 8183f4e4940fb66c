// Draws a sentence as a tree that grows to the right, so that a long one needs height and not
// width. The words are read from top to bottom. drawings.py describes the data.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const colours = new Map(data.colours);

const PAGE_WIDTH = 700; // What fits on A4
const TEXT = 190, WIDEST_STEP = 66, WIDEST_INDENT = 18, LINE = 19, ROW = 24, GAP = 7;
const FONT = "Arial, Helvetica, sans-serif", INK = "#222", SOFT = "#56606a", EDGE = "#98a1aa";
const LARGE = 15, SMALL = 12;
// Each label has a shape as well as a colour. If there are too few shapes, each has a number.
const SHAPES = [
  "M-8 0a8 8 0 1 0 16 0a8 8 0 1 0-16 0", "M-7-7h14v14h-14z", "M0-9l9 9-9 9-9-9z", "M0-9l9 16h-18z",
  "M0 9l9-16h-18z",
];
const TILE = "M-9-9h18v18h-18z", CROSS = "M-4-4l8 8m0-8l-8 8", TICK = "M-4 0l3 4l5-8";

const ruler = document.createElement("canvas").getContext("2d");
function widthOf(text, size) {
  ruler.font = `${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

const readMark = ([start, end, label, predicted, probability, basis]) => ({
  start, end, label, predicted, probability, basis,
  shown: label ?? predicted,
  tested: Boolean(label && predicted),
  wrong: Boolean(label && predicted && label !== predicted),
});

// Cuts the text into its words, each with the space after it. A tree may spell one character with
// several, as in -LRB- and ``.
function cut(text, tokens) {
  return tokens.map((token, n) => {
    const isCode = !text.startsWith(token) && /^(-[A-Z]{3}-|[`'.-]+)$/.test(token);
    const length = text.startsWith(token) ? token.length : isCode ? 1 : token.replaceAll("\\", "").length;
    const word = n + 1 < tokens.length ? text.slice(0, length) + text.slice(length).match(/^\s*/)[0] : text;
    text = text.slice(word.length);
    return word;
  });
}

// The words, and the phrases and marked words with parents first. Of the nodes over the same
// words, the top one below ROOT gives the name.
function readTree({ text, tree, marks }) {
  const tokens = [], all = [], open = [], spans = new Map(), key = (node) => `${node.start} ${node.end}`;
  for (const [piece, category, word] of tree.matchAll(/\(([^ ()]*)(?: ([^ ()]+) ?\))?|\)/g)) {
    if (piece === ")") open.pop().end = tokens.length;
    else if (word) all.push({ category, start: tokens.length, end: tokens.push(word), word });
    else all.push(open[open.length] = { category, start: tokens.length });
  }
  const marked = new Map(marks.map(readMark).map((mark) => [key(mark), mark]));
  for (const node of all.filter((each) => !each.word || marked.has(key(each)))) {
    if ((spans.get(key(node))?.category ?? "ROOT") === "ROOT") spans.set(key(node), { ...node, ...marked.get(key(node)) });
  }
  return { words: cut(text.trimStart(), tokens), nodes: [...spans.values()] };
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const note = (text, x, y, attributes) => svg("text", { x, y, "font-size": SMALL, fill: SOFT, ...attributes }, text);

// The root, with each node's children in order: nodes, and the runs of words between them.
function nest(nodes) {
  let next = 0;
  const build = (depth) => {
    const node = { ...nodes[next++], depth, children: [] };
    for (let at = node.start; at < node.end; at = node.children.at(-1).end) {
      const end = Math.min(nodes[next]?.start ?? node.end, node.end);
      node.children.push(end > at ? { start: at, end } : build(depth + 1));
    }
    return node;
  };
  return build(0);
}

const deepest = (node) => Math.max(node.depth ?? 0, ...(node.children ?? []).map(deepest));

// Lines break after a space, or anywhere in a word that is wider than a line.
function wrap(text, width) {
  const fits = (line) => widthOf(line.trimEnd(), LARGE) <= width, lines = [""];
  for (const piece of text.split(/(?<=\s)/).flatMap((word) => fits(word) ? word : word.match(/\P{M}\p{M}*/gu))) {
    if (lines.at(-1) && !fits(lines.at(-1) + piece)) lines.push("");
    lines[lines.length - 1] += piece;
  }
  return lines;
}

function marker(label, x, y) {
  const transform = `translate(${x} ${y})`, number = [...colours.keys()].indexOf(label);
  if (!label) return svg("circle", { transform, r: 3, fill: "white", stroke: EDGE });
  const shape = (d) => svg("path", { d, fill: colours.get(label), stroke: INK, "stroke-width": 0.6 });
  if (colours.size <= SHAPES.length) return svg("g", { transform }, shape(SHAPES[number]));
  const halo = { "text-anchor": "middle", fill: INK, stroke: "white", "stroke-width": 3, "paint-order": "stroke" };
  return svg("g", { transform }, shape(TILE), note(number + 1, 0, 4, halo));
}

const verdict = (wrong, x, y) => svg("path", {
  transform: `translate(${x} ${y})`, d: wrong ? CROSS : TICK,
  fill: "none", stroke: wrong ? INK : SOFT, "stroke-width": wrong ? 2.4 : 1.4,
});

// The key, in as many rows as it needs, and its height.
function legend(nodes, source, width) {
  const entries = [...colours.keys()].map((label) => [label, (x, y) => marker(label, x, y)]);
  if (nodes.some((node) => node.tested)) {
    entries.push(...[false, true].map((wrong) => (
      [`${data.model} was ${wrong ? "wrong" : "right"}`, (x, y) => verdict(wrong, x, y)])));
  }
  let x = 0, y = 12;
  const drawn = entries.flatMap(([name, symbol]) => {
    const needs = widthOf(name, SMALL) + 38;
    if (x && x + needs > width) [x, y] = [0, y + ROW];
    x += needs;
    return [symbol(x - needs + 10, y), note(name, x - needs + 23, y + 4)];
  });
  if (source) drawn.push(note(source, 0, (y += ROW) + 2, { "font-weight": "bold" }));
  return [drawn, y + ROW / 2];
}

// A treebank in labelled brackets has labels in place of categories, which the colour shows.
const caption = (node) => [
  !colours.has(node.category.toLowerCase()) && node.category,
  !node.label && node.probability?.toFixed(2),
  node.basis && `(${node.basis})`,
].filter(Boolean).join(" ");

function drawNode(node, x, y, isOutline) {
  const guess = node.predicted && `predicted ${node.predicted}, ${node.probability.toFixed(2)}`;
  return svg(
    "g", { class: node.wrong ? "node wrong" : "node" },
    svg("title", {}, [node.category, node.label, node.basis, guess].filter(Boolean).join("; ")),
    isOutline
      ? note(caption(node), x + (node.tested ? 26 : 13), y + 4)
      : note(caption(node), x - 10, y - 4, { "text-anchor": "end" }),
    marker(node.shown, x, y),
    node.tested ? verdict(node.wrong, x + 16, isOutline ? y : y - 8) : "",
  );
}

// Unless `whole`, only the coloured nodes are drawn. A tree that is too deep to fan out in `width`
// becomes an outline, in which each node has a row of its own and so needs hardly any indent.
function drawTree(sentence, whole, width) {
  const tree = readTree(sentence), nodes = tree.nodes.filter((node) => whole || node.shown);
  const root = nest(nodes), depth = deepest(root);
  const narrowest = Math.max(
    ...nodes.map((node) => widthOf(caption(node), SMALL) + 16), nodes.some((node) => node.tested) ? 52 : 30);
  const isOutline = (depth + 1) * narrowest + 30 + TEXT > width;
  const margin = isOutline ? 10 : narrowest;
  const step = isOutline
    ? Math.min(WIDEST_INDENT, (width - TEXT - margin) / (depth + 1))
    : Math.min(Math.max(WIDEST_STEP, narrowest), (width - TEXT - 30 - margin) / Math.max(depth, 1));
  let [marks, bottom] = legend(nodes, sentence.source ?? data.source, width);
  const edges = [];

  function placeWords({ start, end }, x, label) {
    const lines = wrap(tree.words.slice(start, end).join(""), width - x - 18);
    const top = bottom + GAP, height = lines.length * LINE;
    bottom = top + height;
    marks.push(
      svg("rect", { x, y: top, width: 4, height, fill: colours.get(label) }),
      ...lines.map((line, n) => svg("text", { class: "words", x: x + 11, y: top + 15 + n * LINE }, line)),
    );
    return [x, top + height / 2];
  }

  function place(node, inherited) {
    const x = margin + node.depth * step, label = node.shown ?? inherited;
    const ownRow = isOutline && (bottom += ROW) - 9;
    const ends = node.children.map((child) =>
      child.children ? place(child, label) : placeWords(child, x + (isOutline ? step : 30), label));
    const y = ownRow || (ends[0][1] + ends.at(-1)[1]) / 2;
    edges.push(...ends.map(([childX, childY]) => `M${x} ${y}V${childY}H${childX}`));
    marks.push(drawNode(node, x, y, isOutline));
    return [x, y];
  }

  place(root);
  const height = bottom + GAP;
  return svg(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT, "font-size": LARGE, fill: INK },
    svg("path", { d: edges.join(""), fill: "none", stroke: EDGE, "stroke-width": 1.2 }),
    ...marks,
  );
}

function save(sentence, tree) {
  const file = new Blob([new XMLSerializer().serializeToString(tree)], { type: "image/svg+xml" });
  const opening = sentence.text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu)?.slice(0, 6) ?? [];
  const download = `${["tree", ...opening].join("-").slice(0, 60)}-${sentence.text.length}.svg`;
  html("a", { href: URL.createObjectURL(file), download }).click();
}

function treeFigure(sentence) {
  const frame = html("div", { class: "frame" });
  const whole = html("input", { type: "checkbox", autocomplete: "off" });
  const button = html("button", { class: "save" }, "Save as SVG");
  frame.draw = () => {
    const width = Math.min(PAGE_WIDTH, document.querySelector("main").clientWidth);
    frame.replaceChildren(drawTree(sentence, whole.checked, width));
  };
  frame.draw();
  whole.onchange = frame.draw;
  button.onclick = () => save(sentence, drawTree(sentence, whole.checked, PAGE_WIDTH));
  const controls = html("figcaption", {}, html("label", {}, whole, " Whole parse"), " · ", button);
  return html("figure", { class: "tree" }, frame, controls);
}

addEventListener("resize", () => document.querySelectorAll(".frame").forEach((frame) => frame.draw()));
