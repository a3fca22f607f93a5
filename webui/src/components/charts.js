/** Sparklines, and the charts of depth and message rates over time. */

import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { destinationPath } from "../lib/api.js";
import { listen } from "../lib/events.js";
import { count, rate, timeOfDay } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { language, t } from "../lib/language.js";
import { inputOf, QuerySelect } from "./fields.js";
import { Card } from "./layout.js";

const HEIGHT = 170;

/** @type {Record<string, number>} */
const SPAN_MS = { minutes: 300_000, hour: 3_600_000, day: 86_400_000 };
const compact = new Intl.NumberFormat(language, { notation: "compact", maximumFractionDigits: 2 });

/**
 * @param {{values: number[]}} props oldest first
 * @returns {View}
 */
export function Sparkline({ values }) {
	const highest = Math.max(...values, 1);
	const points = [values[0], ...values].map(
		(value, index) => `${index},${11 - (10 * value) / highest}`,
	);
	return html`
		<svg
			class="sparkline"
			viewBox="0 0 ${values.length} 12"
			preserveAspectRatio="none"
			aria-hidden="true"
		>
			<polyline points=${points.join(" ")} />
		</svg>
	`;
}

/**
 * Resolves a CSS colour variable through an element's computed style, because a canvas cannot use
 * variables.
 * @param {HTMLElement} element
 * @param {string} variable
 * @returns {() => string}
 */
function colour(element, variable) {
	return () => {
		element.style.outlineColor = `var(${variable})`;
		return getComputedStyle(element).outlineColor;
	};
}

/** @typedef {{title: string, values: number[], colorName: string}} Line */

/**
 * @param {HTMLElement} element
 * @param {Line[]} lines
 * @param {(index: number | null) => void} onCursor
 * @returns {uPlot}
 */
function createPlot(element, lines, onCursor) {
	const axis = {
		stroke: colour(element, "--muted"),
		grid: { stroke: colour(element, "--border"), width: 1 },
		ticks: { show: false },
	};
	/** @type {uPlot.Options} */
	const options = {
		width: element.clientWidth,
		height: HEIGHT,
		ms: 1,
		legend: { show: false },
		cursor: { y: false, drag: { x: false }, points: { show: false } },
		hooks: { setCursor: [(plot) => onCursor(plot.cursor.idx ?? null)] },
		scales: { y: { range: (_, __, highest) => [0, Math.max(highest * 1.1, 1)] } },
		axes: [
			{
				...axis,
				size: 28,
				space: 90,
				incrs: [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * 60_000),
				values: (_, times) => times.map(timeOfDay),
			},
			{ ...axis, size: 48, values: (_, numbers) => numbers.map((it) => compact.format(it)) },
		],
		series: [
			{},
			...lines.map(({ colorName }, index) => ({
				stroke: colour(element, `--${colorName}`),
				width: 2,
				dash: index ? [6, 3] : [],
				points: { size: 4, show: (/** @type {uPlot} */ plot) => plot.data[0].length < 3 },
			})),
		],
	};
	return new uPlot(options, [[], ...lines.map(() => [])], element);
}

/**
 * @param {{title: string, times: number[], spanMs: number, lines: Line[], format: (value: number)
 *     => string}} props
 * @returns {View}
 */
function Chart({ title, times, spanMs, lines, format }) {
	const element = useRef(/** @type {HTMLElement | null} */ (null));
	const plot = useRef(/** @type {uPlot | null} */ (null));
	const [cursorIndex, setCursorIndex] = useState(/** @type {number | null} */ (null));
	const index = Math.min(cursorIndex ?? Infinity, times.length - 1);
	useLayoutEffect(() => {
		const box = /** @type {HTMLElement} */ (element.current);
		const own = (plot.current = createPlot(box, lines, setCursorIndex));
		const observer = new ResizeObserver(() =>
			own.setSize({ width: box.clientWidth, height: HEIGHT }),
		);
		const stop = listen("theme", () => own.redraw());
		observer.observe(box);
		return () => {
			stop();
			observer.disconnect();
			own.destroy();
		};
	}, []);
	useLayoutEffect(() => {
		const now = times[times.length - 1];
		plot.current?.setData([times, ...lines.map((line) => line.values)]);
		plot.current?.setScale("x", { min: now - spanMs, max: now });
	}, [times]);
	/** @param {Event} event */
	const moveCursor = (event) => {
		const chosen = inputOf(event).valueAsNumber;
		plot.current?.setCursor({ left: plot.current.valToPos(times[chosen], "x"), top: 0 });
		setCursorIndex(chosen);
	};
	const readings = lines.map((line) => `${line.title} ${format(line.values[index])}`);
	return html`
		<figure class="chart">
			<figcaption class="row">
				<strong class="grow">${title}</strong>
				${cursorIndex !== null && html`<span class="muted">${timeOfDay(times[index])}</span>`}
				${lines.map(
					({ colorName }, n) =>
						html`<span class="legend legend-${colorName}">${readings[n]}</span>`,
				)}
			</figcaption>
			<div ref=${element} />
			<input
				type="range"
				aria-label=${title}
				aria-valuetext=${[timeOfDay(times[index]), ...readings].join(" ")}
				max=${times.length - 1}
				value=${index}
				onInput=${moveCursor}
				onBlur=${() => plot.current?.setCursor({ left: -1, top: -1 })}
			/>
		</figure>
	`;
}

/**
 * @param {{destination: DestinationRef | null, query: Record<string, string>}} props a null
 *     destination is the whole broker
 * @returns {View}
 */
export function Charts({ destination, query }) {
	const span = Object.hasOwn(SPAN_MS, query.span) ? query.span : "hour";
	/** @type {{data?: TrafficHistory}} */
	const { data: history } = useLive(
		destinationPath(destination, "/history", { span }),
		destination ?? true,
	);
	const times = useMemo(() => {
		const ends = history?.depth.map(
			(_, index) => Date.parse(history.start) + (index + 1) * history.step_ms,
		);
		return ends?.map((end, index) =>
			Math.max(Math.min(end, Date.now()), (ends[index - 1] ?? 0) + 1),
		);
	}, [history]);
	const spans = [
		["minutes", t("Last 5 minutes")],
		["", t("Last hour")],
		["day", t("Last day")],
	];
	const frame = { times, spanMs: SPAN_MS[span] };
	return html`
		<${Card}
			title=${t("Traffic")}
			tools=${html`
				<${QuerySelect} label=${t("Period")} name="span" query=${query} options=${spans} />
			`}
		>
			<div class="card-body charts">
				${history &&
				html`
					<${Chart}
						...${frame}
						title=${t("Depth")}
						format=${count}
						lines=${[{ title: "", values: history.depth, colorName: "accent" }]}
					/>
					<${Chart}
						...${frame}
						title=${t("Messages a second")}
						format=${rate}
						lines=${[
							{ title: t("In"), values: history.in, colorName: "accent" },
							{ title: t("Out"), values: history.out, colorName: "warn" },
						]}
					/>
				`}
			</div>
		<//>
	`;
}
