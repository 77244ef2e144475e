import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";

const HEIGHT_PX = 150;

interface ChartProps {
  label: string;
  timesMs: number[];
  /** `color` names a custom property of the style sheet. */
  series: { label: string; color: string; values: (number | null)[] }[];
  format: (value: number) => string;
}

/** A canvas can't use the style sheet's colours, so an element resolves them for the present theme. */
function colorOf(host: HTMLElement, property: string, opacityPercent = 100): () => string {
  return () => {
    host.style.outlineColor = `color-mix(in srgb, var(${property}) ${opacityPercent}%, transparent)`;
    return getComputedStyle(host).outlineColor;
  };
}

function optionsFor(host: HTMLElement, { series, format }: ChartProps): uPlot.Options {
  const axis = {
    stroke: colorOf(host, "--muted"),
    font: `11px ${getComputedStyle(host).fontFamily}`,
    ticks: { show: false },
  };
  const clock = (atMs: number): string => new Date(atMs).toLocaleTimeString("en-GB");
  return {
    width: host.clientWidth,
    height: HEIGHT_PX,
    ms: 1,
    padding: [10, 24, 0, 0],
    cursor: { y: false, drag: { x: false, y: false } },
    scales: { y: { range: (_, _least, most) => [0, most * 1.1 || 1] } },
    axes: [
      {
        ...axis,
        size: 24,
        space: 90,
        grid: { show: false },
        values: (_, ticks) => ticks.map((atMs) => (atMs % 1000 ? "" : clock(atMs))),
      },
      {
        ...axis,
        size: 60,
        space: 34,
        grid: { stroke: colorOf(host, "--line"), width: 1 },
        values: (_, ticks) => ticks.map((tick) => (tick ? format(tick) : "0")),
      },
    ],
    series: [
      { label: "At", value: (plot, atMs) => clock(atMs ?? plot.data[0].at(-1)) },
      ...series.map(({ label, color }): uPlot.Series => ({
        label,
        class: color.slice(2),
        stroke: colorOf(host, color),
        fill: colorOf(host, color, 12),
        width: 2,
        points: { show: (plot) => plot.data[0].length === 1 },
        value: (plot, value, index) => format(value ?? plot.data[index]!.at(-1) ?? 0),
      })),
    ],
  };
}

export function Chart(props: ChartProps): VNode {
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const data: uPlot.AlignedData = [props.timesMs, ...props.series.map(({ values }) => values)];

  useEffect(() => {
    const element = host.current!;
    const made = (plot.current = new uPlot(optionsFor(element, props), data, element));
    const redraw = (): void => made.setSize({ width: element.clientWidth, height: HEIGHT_PX });
    const size = new ResizeObserver(redraw);
    const chosenTheme = new MutationObserver(redraw);
    const systemTheme = matchMedia("(prefers-color-scheme: dark)");
    size.observe(element);
    chosenTheme.observe(document.documentElement, { attributes: true });
    systemTheme.addEventListener("change", redraw);
    return () => {
      size.disconnect();
      chosenTheme.disconnect();
      systemTheme.removeEventListener("change", redraw);
      made.destroy();
    };
  }, [props.series.length]);
  useEffect(() => plot.current!.setData(data), [props.timesMs]);

  return <div class="chart" ref={host} role="figure" aria-label={props.label} />;
}
