// What all pages share. Every string goes in as text, never as markup.
/* exported COLOURS, element, wrapping, pageData */
"use strict";

// Okabe and Ito's colours, which colour-blind readers can tell apart, and then a purple and a grey.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000",
  "#5e2ca5", "#8a8a8a"];

/**
 * @param {string} tag
 * @param {(Node | string)[]} children
 * @param {string} className
 */
function element(tag, children, className = "") {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

/**
 * Text that may wrap after each comma, so that a list of options breaks between them.
 * @param {string} text
 */
function wrapping(text) {
  return text.split(/(?<=,)/).flatMap((piece) => [piece, element("wbr", [])]);
}

function pageData() {
  return JSON.parse(document.getElementsByTagName("script")[0].text);
}
