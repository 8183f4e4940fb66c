// The searchable list of sentences. A tree is drawn only when its sentence is opened.
"use strict";

const PAGE = 20;
// A letter that can continue a word. Chinese, Japanese and Thai put no space between words.
const LETTER = String.raw`(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{M}\p{N}]`;
const isLetter = (character) => new RegExp(LETTER, "u").test(character);

// A pattern for each word and each "quoted phrase". A * stands for any letters.
function readQuery(query) {
  const terms = [...query.normalize().matchAll(/["“”]([^"“”]*)["“”]?|[^\s"“”]+/g)];
  return terms.map(([word, phrase]) => (phrase ?? word).trim()).filter((term) => /[^*]/.test(term)).map((term) => {
    const [before, after] = [term[0], term.at(-1)].map((end) => end === "*" || isLetter(end));
    const pattern = term.replace(/[\\^$.+?()[\]{}|/]/g, "\\$&").replace(/\*+/g, `(?:${LETTER})*`)
      .replace(/\s+/g, "\\s+").replace(/['’]/g, "['’]");
    return `${before ? `(?<!${LETTER})` : ""}${pattern}${after ? `(?!${LETTER})` : ""}`;
  });
}

function highlighted(text, terms) {
  const pieces = terms.length ? text.split(new RegExp(`(${terms.join("|")})`, "iu")) : [text];
  return html("bdi", {}, ...pieces.map((piece, n) => n % 2 ? html("mark", {}, piece) : piece));
}

// All that is known of a sentence's own label, besides its name.
function remark({ marks, line }) {
  const root = readMark(marks[0] ?? []);
  const test = root.wrong ? `✗ ${data.model} said ${root.predicted}` : `✓ ${data.model} agreed`;
  return [
    line && `line ${line}`,
    root.basis && `label by ${root.basis}`,
    root.label ? data.tested && (root.tested ? test : `not tested by ${data.model}`) : root.probability?.toFixed(2),
  ].filter(Boolean).map((part) => ` · ${part}`).join("");
}

function row(sentence, terms = []) {
  const { shown } = readMark(sentence.marks[0] ?? []), about = html("span", { class: "soft" });
  if (sentence.author) about.append(" (", highlighted(sentence.author, terms), ")");
  about.append(remark(sentence));
  const tag = html("span", { class: "tag", style: `border-color: ${colours.get(shown)}` }, shown ?? "too long to parse");
  const heading = [tag, highlighted(sentence.text, terms), about];
  if (!sentence.tree) return html("div", { class: "row" }, ...heading);
  const details = html("details", { class: "row" }, html("summary", {}, ...heading));
  details.addEventListener("toggle", () => details.append(treeFigure(sentence)), { once: true });
  return details;
}

function startSearch() {
  const [filters, results, more, count] = ["filters", "results", "more", "count"].map((id) => document.getElementById(id));
  const { query, label, switches, wrong } = filters.elements;
  const rootOf = (sentence) => readMark(sentence.marks[0] ?? []);
  let found, terms;

  function showMore() {
    const shown = results.childElementCount;
    results.append(...found.slice(shown, shown + PAGE).map((sentence) => row(sentence, terms)));
    const [listed, some, all] = [results.children, found, data.sentences].map((list) => list.length.toLocaleString("en"));
    more.hidden = listed === some;
    count.textContent = `${some} of ${all} sentences${more.hidden ? "" : `, of which the first ${listed} are listed`}`;
  }

  function search() {
    terms = readQuery(query.value);
    const patterns = terms.map((term) => new RegExp(term, "iu"));
    const [wanted, onlySwitches, onlyWrong] = [label.value, switches.checked, wrong.checked];
    found = data.sentences.filter((sentence) =>
      (!wanted || rootOf(sentence).shown === wanted)
      && (!onlySwitches || sentence.switches)
      && (!onlyWrong || rootOf(sentence).wrong)
      && patterns.every((pattern) => pattern.test(sentence.text) || pattern.test(sentence.author)));
    results.replaceChildren();
    showMore();
    results.firstChild?.toggleAttribute("open");
  }

  label.append(...[...colours.keys()].map((name) => new Option(name)));
  switches.parentNode.hidden = !data.sentences.some((sentence) => sentence.switches);
  wrong.parentNode.hidden = !data.sentences.some((sentence) => rootOf(sentence).tested);
  filters.oninput = search;
  filters.onsubmit = (event) => event.preventDefault();
  more.onclick = showMore;
  search();
}
