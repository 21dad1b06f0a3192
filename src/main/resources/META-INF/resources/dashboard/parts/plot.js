import { compact } from "../core/format.js";
import { html, uPlot, useLayoutEffect, useRef, useState } from "../core/lib.js";
import { KEPT_SECONDS } from "../core/traffic.js";

const HEIGHT = 124;
const HALF_A_LABEL = 24;
const SHORTEST_SECONDS = 60;
const HEADROOM = 1.2;

const colour = (name) => () => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

function shadeHolds(chart, samples) {
  const x = (sample) => Math.round(chart.valToPos(sample.at, "x", true));
  chart.ctx.fillStyle = colour("hold")();
  samples.forEach((sample, index) => {
    if (sample.held && sample.requests !== null && index > 0) {
      const from = x(samples[index - 1]);
      chart.ctx.fillRect(from, chart.bbox.top, x(sample) - from, chart.bbox.height);
    }
  });
}

/** A label too near the right edge would be cut in half. */
const clockLabels = (chart, ticks) =>
  ticks.map((tick) =>
    chart.valToPos(chart.scales.x.max, "x") - chart.valToPos(tick, "x") < HALF_A_LABEL
      ? ""
      : new Date(tick * 1000).toLocaleTimeString(undefined, { hourCycle: "h23" }),
  );

function options(latest, onPoint) {
  const axis = {
    stroke: colour("muted"),
    font: `11px ${getComputedStyle(document.body).fontFamily}`,
    ticks: { show: false },
  };
  return {
    width: 0,
    height: HEIGHT,
    padding: [8, 4, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    scales: {
      x: { range: (_, first, last) => [Math.max(Math.min(first, last - SHORTEST_SECONDS), last - KEPT_SECONDS), last] },
      y: { range: (_, least, peak) => [0, Math.max(peak, latest.current.limit, 1) * HEADROOM] },
    },
    axes: [
      { ...axis, size: 22, space: 90, grid: { show: false }, values: clockLabels },
      {
        ...axis,
        size: 42,
        space: 26,
        grid: { stroke: colour("line"), width: 1 },
        values: (_, ticks) => ticks.map(compact),
      },
    ],
    series: [
      {},
      { stroke: colour("accent"), fill: colour("wash"), width: 2, points: { show: false } },
      { paths: () => null, points: { show: true, size: 7, stroke: colour("bad"), fill: colour("bad") } },
    ],
    hooks: {
      drawClear: [(chart) => shadeHolds(chart, latest.current.samples)],
      draw: [(chart) => drawLimit(chart, latest.current.limit)],
      setCursor: [(chart) => onPoint(chart.cursor.idx)],
    },
  };
}

function drawLimit(chart, limit) {
  if (limit) {
    const { ctx, bbox } = chart;
    const y = chart.valToPos(limit, "y", true);
    ctx.save();
    ctx.strokeStyle = colour("text")();
    ctx.lineWidth = devicePixelRatio;
    ctx.setLineDash([4 * devicePixelRatio, 4 * devicePixelRatio]);
    ctx.stroke(new Path2D(`M${bbox.left} ${y}h${bbox.width}`));
    ctx.restore();
  }
}

/** A provider lets an allowance that went unused be spent at once, so the rate may pass the limit for a while. */
function againstLimit(value, limit) {
  if (!limit) {
    return "no limit known";
  }
  return `${value > limit * HEADROOM ? "burst, limit" : "limit"} ${compact(limit)}`;
}

/** A model's use of one unit a minute, against its limit. */
export function Plot({ title, unit, samples, limit }) {
  const element = useRef();
  const chart = useRef();
  const latest = useRef();
  const [pointed, setPointed] = useState(null);
  latest.current = { samples, limit };

  useLayoutEffect(() => {
    chart.current = new uPlot(options(latest, setPointed), [[], [], []], element.current);
    const resizing = new ResizeObserver(([box]) =>
      chart.current.setSize({ width: box.contentRect.width, height: HEIGHT }),
    );
    resizing.observe(element.current);
    return () => {
      resizing.disconnect();
      chart.current.destroy();
    };
  }, []);

  useLayoutEffect(() => {
    const mark = (sample) => (sample.refused ? sample[unit] : null);
    chart.current.setData([
      samples.map((sample) => sample.at),
      samples.map((sample) => sample[unit]),
      samples.map(mark),
    ]);
  }, [samples, limit]);

  const value = (samples[pointed] ?? samples.at(-1))?.[unit] ?? null;
  return html`
    <figure class="plot">
      <figcaption>
        <span>${title}</span>
        <span><b>${value === null ? "–" : compact(Math.round(value))}</b> · ${againstLimit(value, limit)}</span>
      </figcaption>
      <div ref=${element} aria-hidden="true" />
    </figure>`;
}
