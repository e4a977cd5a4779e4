// Lays out one step of a rule. The library computed every value, and nothing is computed here.
/* global element, shortNumber */
/* exported moveNodes */
"use strict";

/**
 * A form has each line's name, symbols and kind: "plain", "whole" if it reads whole tensors, or
 * "norm" if its value is a tensor's norm. A move is a list of numbers: that of its form; x, g and
 * the effective rate; the slots before the step; and each line's value.
 * @typedef {{lines: string[][], notes: string[]}} Form
 * @typedef {number[]} Move
 */

/** @param {number} value JSON has null for a number that is not finite */
function valueText(value) {
  return Number.isFinite(value) ? shortNumber(value, 6) : "overflow";
}

/**
 * The symbols, with each known name replaced by its value.
 * @param {string} symbols
 * @param {Map<string, number>} known
 */
function withNumbers(symbols, known) {
  return symbols.replace(/\b[A-Za-z_]\w*\b(?!\()/g, (name) => {
    const value = known.get(name);
    if (value === undefined) {
      return name;
    }
    return value < 0 ? `(${valueText(value)})` : valueText(value);
  });
}

/**
 * @param {Move} move
 * @param {Form[]} forms
 * @param {string[]} slots
 * @param {Record<string, number>} constants the rule's options, and t
 */
function moveNodes([form, x, g, rate, ...rest], forms, slots, constants) {
  const known = new Map(Object.entries({ ...constants, x, g }));
  slots.forEach((slot, i) => known.set(slot, rest[i]));
  const items = forms[form].lines.flatMap(([name, symbols, kind], i) => {
    const value = rest[slots.length + i];
    const hasArithmetic = kind === "plain" && /[ (^]/.test(symbols);
    const numbers = hasArithmetic ? `= ${withNumbers(symbols, known)} ` : "";
    const result = `${kind === "norm" ? "has the norm" : "="}\u00a0${valueText(value)}`;
    known.set(name, value);
    return [element("dt", [name]), element("dd", [
      element("div", [`= ${symbols}`]),
      element("div", [numbers, element("b", [result])], "numbers")])];
  });
  const effect = Number.isFinite(rate) ? `effective rate ${valueText(rate)}` : "no effective rate";
  return [
    element("p", [`x = ${valueText(x)}, g = ${valueText(g)}, ${effect}`]),
    element("dl", items),
    ...forms[form].notes.map((note) => element("p", [note], "note")),
  ];
}
