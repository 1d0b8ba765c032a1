// Sets the LaTeX in a text, with KaTeX, as MathML. The mathematics must never change, so plain
// arithmetic such as 8^(1/3) is shown as it was written, and so is any formula that is in doubt.

import { element } from "./elements.js";

const LONGEST_TEXT = 20_000;
const MOST_FORMULAS = 200;

const group = (depth) => String.raw`\{(?:[^{}]${depth ? `|${group(depth - 1)}` : ""}){0,200}\}`;
const FORMULA = new RegExp(
  [
    String.raw`\$\$([^]{1,1000}?)\$\$`,
    String.raw`\\\[([^]{1,1000}?)\\\]`,
    String.raw`\\\(([^]{1,500}?)\\\)`,
    // $x^2$, but not "$5 and $6" or "\$5"
    String.raw`(?<![\\\d])\$((?!\s)(?:[^$\\\n]|\\.){1,500}?(?<!\s))\$(?!\d)`,
    // \frac{1}{2} or \sqrt[3]{8} with nothing around it
    String.raw`(\\(?:[dt]?(?:frac|binom)${group(3)}|sqrt(?:\[\w{1,9}\])?|boxed)${group(3)})`,
  ].join("|"),
  "g",
);
// Macros can take for ever to expand. The others hide, strike out or move what was written.
const LEFT_AS_WRITTEN =
  /\\(?:[egx]?def|(?:future)?let|global|\w*command|\w*phantom|\w*lap|\w*color\w*|\w*kern|\w?cancel|sout|pmb|rule|raisebox|smash|h?skip|hspace)(?![a-zA-Z])/;
// "$5 each, or 3$" is money, since mathematics has its words in \text.
const MONEY = /^\d[^\\]*\s[a-zA-Z]{3}/;
// Browsers draw these letters only from their own code points.
const DOUBLE_STRUCK = { C: "ℂ", N: "ℕ", P: "ℙ", Q: "ℚ", R: "ℝ", Z: "ℤ" };

/** The formula as an element, or null if it is better shown as it was written. */
function formula(latex) {
  if (LEFT_AS_WRITTEN.test(latex)) return null;
  const node = element("span", "formula");
  // In LaTeX a percent sign would drop the rest of the line.
  const escaped = latex.replace(/\\[^]|%/g, (found) => (found === "%" ? "\\%" : found));
  try {
    globalThis.katex.render(escaped, node, { output: "mathml", strict: "ignore", maxExpand: 200 });
  } catch {
    return null;
  }
  for (const letter of node.querySelectorAll("[mathvariant=double-struck]")) {
    letter.textContent = DOUBLE_STRUCK[letter.textContent] ?? letter.textContent;
  }
  // A command that KaTeX does not trust comes out as its own name, in red.
  return node.querySelector("[mathcolor], menclose:not([notation=box])") ? null : node;
}

/** Shows the text at once, and sets its formulas when KaTeX has loaded. */
export function typeset(text) {
  const node = element("span", "prose", text);
  const found = text.length > LONGEST_TEXT ? [] : [...text.matchAll(FORMULA)];
  if (!found.length) return node;
  import("./katex.min.js").then(
    () => {
      const pieces = [];
      let done = 0;
      for (const match of found.slice(0, MOST_FORMULAS)) {
        const latex = match.slice(1).find(Boolean);
        const set = !(match[4] && MONEY.test(latex)) && formula(latex);
        pieces.push(text.slice(done, match.index), set || match[0]);
        done = match.index + match[0].length;
      }
      node.replaceChildren(...pieces, text.slice(done));
    },
    () => {}, // The plain text stays.
  );
  return node;
}
