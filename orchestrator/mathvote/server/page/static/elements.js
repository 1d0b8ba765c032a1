// Text from a user or a model reaches the page only as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

/** A new element. Children that are empty, null or false are left out. */
export function element(name, className, ...children) {
  const node = document.createElement(name);
  node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

/** The server's words, which begin in lower case and have no full stop, as a sentence. */
export const sentence = (words) => words[0].toUpperCase() + words.slice(1).replace(/\.?$/, ".");
