/** Sparklines, and the charts of depth, message rates and durations over time. */

import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { destinationPath } from "../lib/api.js";
import { listen } from "../lib/events.js";
import { count, fineDuration, rate, timeOfDay } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { language, t } from "../lib/language.js";
import { inputOf, QuerySelect } from "./fields.js";
import { Card } from "./layout.js";

const HEIGHT = 170;

/** @type {Record<string, number>} */
const SPAN_MS = { minutes: 300_000, hour: 3_600_000, day: 86_400_000 };
const compact = new Intl.NumberFormat(language, { notation: "compact", maximumFractionDigits: 2 });

/** The distances between the lines of an axis of durations, in milliseconds. */
const DURATION_TICKS = [
	...[0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500],
	...[1000, 60_000].flatMap((unit) => [1, 2, 5, 10, 30].map((n) => n * unit)),
	...[1, 2, 6, 12, 24, 48, 120, 240, 1200, 2400].map((hours) => hours * 3_600_000),
];

/** @type {uPlot.Axis} */
const NUMBER_AXIS = { size: 48, values: (_, numbers) => numbers.map((it) => compact.format(it)) };

/** @type {uPlot.Axis} */
const DURATION_AXIS = {
	size: 72,
	incrs: DURATION_TICKS,
	values: (_, durations) => durations.map(fineDuration),
};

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

/**
 * A line has a gap where a value is null.
 * @typedef {{title: string, values: (number | null)[], colorName: string}} Line
 */

/**
 * @param {uPlot} plot
 * @param {number} series
 * @returns {number[]} the indexes of the values that have no neighbour, and so are on no line
 */
function isolatedPoints({ data }, series) {
	const has = (/** @type {number} */ index) => typeof data[series][index] === "number";
	return [...data[0].keys()].filter((index) => has(index) && !has(index - 1) && !has(index + 1));
}

/**
 * @param {HTMLElement} element
 * @param {Line[]} lines
 * @param {uPlot.Axis} valueAxis
 * @param {(index: number | null) => void} onCursor
 * @returns {uPlot}
 */
function createPlot(element, lines, valueAxis, onCursor) {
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
			{ ...axis, ...valueAxis },
		],
		series: [
			{},
			...lines.map(({ colorName }, index) => ({
				stroke: colour(element, `--${colorName}`),
				width: 2,
				dash: index ? [6, 3] : [],
				points: {
					size: 5,
					show: (/** @type {uPlot} */ plot) => plot.data[0].length < 3,
					filter: (/** @type {uPlot} */ plot, /** @type {number} */ series) =>
						plot.data[0].length < 3 ? null : isolatedPoints(plot, series),
				},
			})),
		],
	};
	return new uPlot(options, [[], ...lines.map(() => [])], element);
}

/**
 * @param {{title: string, times: number[], spanMs: number, lines: Line[], format: (value: number)
 *     => string, valueAxis?: uPlot.Axis}} props
 * @returns {View}
 */
function Chart({ title, times, spanMs, lines, format, valueAxis = NUMBER_AXIS }) {
	const element = useRef(/** @type {HTMLElement | null} */ (null));
	const plot = useRef(/** @type {uPlot | null} */ (null));
	const [cursorIndex, setCursorIndex] = useState(/** @type {number | null} */ (null));
	const last = times.length - 1;
	const lastWithValue = lines[0].values.findLastIndex((value) => value !== null);
	const index = Math.min(cursorIndex ?? (lastWithValue < 0 ? last : lastWithValue), last);
	useLayoutEffect(() => {
		const box = /** @type {HTMLElement} */ (element.current);
		const own = (plot.current = createPlot(box, lines, valueAxis, setCursorIndex));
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
	const readings = lines.map(({ title: name, values }) => {
		const value = values[index];
		return `${name} ${value === null ? "–" : format(value)}`;
	});
	return html`
		<figure class="chart">
			<figcaption class="row">
				<strong class="grow">${title}</strong>
				${(cursorIndex !== null || index !== last) &&
				html`<span class="muted">${timeOfDay(times[index])}</span>`}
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
				max=${last}
				value=${index}
				onInput=${moveCursor}
				onBlur=${() => plot.current?.setCursor({ left: -1, top: -1 })}
			/>
		</figure>
	`;
}

/**
 * @param {{title: string, times: number[], spanMs: number, durations: Durations}} props
 * @returns {View}
 */
function DurationChart({ durations, ...props }) {
	/** @param {number[]} values */
	const withGaps = (values) => values.map((ms, index) => (durations.messages[index] ? ms : null));
	return html`
		<${Chart}
			...${props}
			format=${fineDuration}
			valueAxis=${DURATION_AXIS}
			lines=${[
				{ title: t("Mean"), values: withGaps(durations.mean_ms), colorName: "accent" },
				{ title: t("Longest"), values: withGaps(durations.longest_ms), colorName: "warn" },
			]}
		/>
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
				${history?.waiting &&
				html`
					<${DurationChart} ...${frame} title=${t("Time waiting")} durations=${history.waiting} />
					<${DurationChart}
						...${frame}
						title=${t("Time with the consumer")}
						durations=${history.with_consumer}
					/>
				`}
			</div>
		<//>
	`;
}
