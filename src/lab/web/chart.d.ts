// What the pages use of Chart.js, for the type check.
declare class Chart {
  constructor(canvas: HTMLCanvasElement, config: object);
  static defaults: { font: { size: number }; color: string };
}
