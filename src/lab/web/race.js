// The controls of a race's page. They choose among runs that the library computed.
/* global element, Landscape, lossPlot, mapPlot, moveNodes, pageData, shortNumber, swatch,
   wrapping */
"use strict";

/**
 * A waypoint is a step, x, y and the loss. `moves` has an entry for each: those of x and y, or
 * nothing for the start and for the steps of a long race that are not explained.
 * @typedef {[number, number, number, number]} Waypoint
 * @typedef {{lr: number, diverged: boolean, path: Waypoint[], moves: Move[][]}} Run
 * @typedef {{label: string, options: Record<string, number>, slots: string[], rateGiven: boolean,
 *            chosen: number, runs: Run[]}} Racer
 * @typedef {{name: string, formula: string, steps: number, noise: number, terrain: Terrain,
 *            forms: Form[], racers: Racer[]}} RaceData
 */

const MILLISECONDS_A_STEP = 40;

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Partial<HTMLInputElement>} properties */
function input(properties) {
  return Object.assign(document.createElement("input"), properties);
}

/** @param {Run} run */
function explainedSteps(run) {
  return [...run.moves.keys()].filter((step) => run.moves[step].length > 0);
}

/** One rule's row of the table, with its switch and its slider. */
class RacerRow {
  /**
   * @param {Racer} racer
   * @param {number} look
   */
  constructor(racer, look) {
    this.racer = racer;
    this.look = look;
    this.shown = input({ type: "checkbox", checked: true });
    this.slider = input({ type: "range", max: `${racer.runs.length - 1}` });
    this.slider.valueAsNumber = racer.chosen;
    this.slider.setAttribute("aria-label", `Learning rate of ${racer.label}`);
    this.rate = element("td", [], "rate");
    this.loss = element("td", [], "loss");
    const name = [this.shown, swatch(look), element("span", wrapping(racer.label))];
    this.node = element("tr", [element("td", [element("label", name)]),
      element("td", [this.slider]), this.rate, this.loss]);
  }

  get run() {
    return this.racer.runs[this.slider.valueAsNumber];
  }

  /**
   * @param {number} step
   * @returns {Lane}
   */
  lane(step) {
    const { run, look } = this;
    const reached = run.path.filter(([at]) => at <= step);
    return { look, run, reached, ended: run.diverged && reached.length === run.path.length };
  }

  /** @param {number} step */
  show(step) {
    const { run, reached, ended } = this.lane(step);
    const [at, , , loss] = reached[reached.length - 1];
    const origin = this.racer.rateGiven ? "given" : "best";
    this.rate.replaceChildren(`${shortNumber(run.lr, 6)} `,
      element("small", [run === this.racer.runs[this.racer.chosen] ? origin : ""]));
    this.loss.replaceChildren(
      ended ? element("span", [`diverged at ${at}`], "diverged") : shortNumber(loss));
  }
}

class RacePage {
  /** @param {RaceData} race */
  constructor(race) {
    this.race = race;
    this.rows = race.racers.map((racer, look) => new RacerRow(racer, look));
    byId("racers").append(...this.rows.map((row) => row.node));
    this.explained = /** @type {HTMLSelectElement} */ (byId("explained"));
    this.explained.append(...race.racers.map((racer) => new Option(racer.label)));

    // The scrubber stops at each step that some run explains.
    const explained = race.racers.flatMap((racer) => racer.runs.flatMap(explainedSteps));
    this.stops = [...new Set([0, ...explained])].sort((a, b) => a - b);
    this.scrubber = /** @type {HTMLInputElement} */ (byId("scrubber"));
    this.scrubber.max = `${this.stops.length - 1}`;
    this.scrubber.value = this.scrubber.max;
    this.timer = 0;

    this.landscape = new Landscape(race.terrain);
    this.map = this.newMap();
    this.losses = this.newLossPlot();
    this.listen();
    this.show();
  }

  shownRows() {
    return this.rows.filter((row) => row.shown.checked);
  }

  newMap() {
    return mapPlot(byId("map"), this.landscape, this.race);
  }

  newLossPlot() {
    return lossPlot(byId("losses"), this.race, this.shownRows().map((row) => row.run));
  }

  listen() {
    this.rows.forEach((row, i) => row.node.addEventListener("input", () => {
      this.explained.selectedIndex = i;
      this.losses = this.newLossPlot();
      this.show();
    }));
    for (const kind of ["mouseover", "mouseleave"]) {
      byId("racers").addEventListener(kind, () => this.show());
    }
    this.explained.addEventListener("input", () => this.show());
    this.scrubber.addEventListener("input", () => {
      this.pause();
      this.show();
    });
    byId("play").addEventListener("click", () => (this.timer ? this.pause() : this.play()));
    window.addEventListener("resize", () => {
      this.map = this.newMap();
      this.losses = this.newLossPlot();
      this.show();
    });
  }

  play() {
    const atEnd = () => this.scrubber.value === this.scrubber.max;
    if (atEnd()) {
      this.scrubber.value = "0";
    }
    byId("play").textContent = "Pause";
    this.timer = window.setInterval(() => {
      this.scrubber.stepUp();
      this.show();
      if (atEnd()) {
        this.pause();
      }
    }, MILLISECONDS_A_STEP);
  }

  pause() {
    window.clearInterval(this.timer);
    this.timer = 0;
    byId("play").textContent = "Play";
  }

  show() {
    const step = this.stops[this.scrubber.valueAsNumber];
    byId("step").textContent = `step ${step} of ${this.race.steps}`;
    this.rows.forEach((row) => row.show(step));
    const lanes = this.shownRows().map((row) => row.lane(step));
    const pointedAt = this.shownRows().find((row) => row.node.matches(":hover"));
    this.map.draw(lanes, pointedAt && pointedAt.look);
    this.losses.draw(lanes, pointedAt && pointedAt.look);
    this.showArithmetic(this.rows[this.explained.selectedIndex], step);
  }

  /**
   * @param {RacerRow} row
   * @param {number} step
   */
  showArithmetic(row, step) {
    const { run } = row;
    const t = Math.max(0, ...explainedSteps(run).filter((at) => at <= step));
    const constants = { ...row.racer.options, lr: run.lr, t };
    const columns = run.moves[t].map((move, axis) => element("div", [
      element("h3", [`Step ${t}, along ${axis === 0 ? "x" : "y (which the rule also calls x)"}`]),
      ...moveNodes(move, this.race.forms, row.racer.slots, constants)]));
    byId("arithmetic").replaceChildren(
      ...(t > 0 ? columns : [element("p", ["No step has been taken yet."])]));
  }
}

/** @param {RaceData} race */
function openRace(race) {
  const noise = race.noise > 0 ? `, with gradient noise of deviation ${race.noise}` : "";
  document.title = byId("title").textContent = race.name || "Your function";
  byId("setting").textContent = `f(x, y) = ${race.formula}${noise}`;
  return new RacePage(race);
}

openRace(pageData());
