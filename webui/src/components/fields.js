/** Labelled form fields, and the filter controls that keep their value in the URL. */

import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { DEBOUNCE_MS } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { changeQuery } from "../lib/route.js";

/**
 * @param {Event} event
 * @returns {HTMLInputElement}
 */
export function inputOf(event) {
	return /** @type {HTMLInputElement} */ (event.currentTarget);
}

/**
 * An input, a text area, or with `options` a select. The remaining props go to the control.
 * @param {{label: string, hint?: View, tag?: string | Function, options?: [string, string][], set:
 *     (value: string) => void}} props
 * @returns {View}
 */
export function Field({ label: name, hint, tag = "input", options, set, ...rest }) {
	const id = useId();
	return html`
		<div class="field grow">
			<label for=${id}>${name}</label>
			<${options ? "select" : tag}
				id=${id}
				aria-describedby=${hint && `${id}-hint`}
				autocomplete="off"
				spellcheck=${false}
				onInput=${(/** @type {Event} */ event) => set(inputOf(event).value)}
				...${rest}
			>
				${options?.map(
					([value, text]) => html`<option value=${value}>${text}</option>`,
				)}
			<//>
			${hint && html`<small id="${id}-hint">${hint}</small>`}
		</div>
	`;
}

/**
 * @param {{label: string, accept: string, set: (file?: File) => void}} props
 * @returns {View}
 */
export function FileField({ set, ...rest }) {
	const choose = (/** @type {Event} */ event) => set(inputOf(event).files?.[0]);
	return html`<${Field} type="file" required set=${() => {}} onChange=${choose} ...${rest} />`;
}

/**
 * A checkbox, or with `group` a radio button.
 * @param {{label: string, hint?: string, group?: string, checked: boolean, set: (checked: boolean)
 *     => void}} props
 * @returns {View}
 */
export function Choice({ label: name, hint, group, checked, set }) {
	const id = useId();
	return html`
		<div class="choice">
			<input
				id=${id}
				type=${group ? "radio" : "checkbox"}
				name=${group}
				checked=${checked}
				aria-describedby=${hint && `${id}-hint`}
				onChange=${(/** @type {Event} */ event) => set(inputOf(event).checked)}
			/>
			<label for=${id}>${name}</label>
			${hint && html`<small id="${id}-hint">${hint}</small>`}
		</div>
	`;
}

/**
 * An input that underlines the position of a selector's syntax error. An input cannot style part of
 * its text, so a transparent copy of the text lies over it and carries the underline.
 * @param {{value: string, problem?: import("../lib/api.js").Problem, children?: View}} props
 * @returns {View}
 */
export function SelectorInput({ value, problem, children, ...rest }) {
	const copy = useRef(/** @type {HTMLElement | null} */ (null));
	const input = useRef(/** @type {HTMLElement | null} */ (null));
	const syncScroll = () => copy.current?.scrollTo(input.current?.scrollLeft ?? 0, 0);
	const position = problem?.position;
	const before = [...value].slice(0, (position ?? 1) - 1).join("");
	const [fault] = /^\S*/.exec(value.slice(before.length)) ?? [];
	useLayoutEffect(syncScroll);
	return html`
		<div class="selector grow">
			<input
				...${rest}
				ref=${input}
				class="mono"
				type="text"
				value=${value}
				aria-invalid=${Boolean(position)}
				onScroll=${syncScroll}
			/>
			${position &&
			html`
				<div class="mono" ref=${copy} aria-hidden="true">
					${before}
					<mark>${fault || "\u00a0\u00a0"}</mark>
					${value.slice(before.length)}
				</div>
			`}
			${children}
		</div>
	`;
}

/**
 * A search box that sets one URL parameter, debounced.
 * @param {{label: string, name: string, query: Record<string, string>, tag?: string | Function,
 *     problem?: Error, onText?: (text: string) => void}} props `onText` gets the text at once, on
 *     every keystroke
 * @returns {View}
 */
export function QuerySearch(props) {
	const { label: title, name, query, tag = "input", problem, onText, ...rest } = props;
	const inUrl = query[name] ?? "";
	const [text, setText] = useState(inUrl);
	const sent = useRef(inUrl);
	useLayoutEffect(() => onText?.(text), [text]);
	useLayoutEffect(() => {
		if (inUrl !== sent.current) setText((sent.current = inUrl));
	}, [inUrl]);
	useEffect(() => {
		if (text === sent.current) return undefined;
		const timer = setTimeout(() => changeQuery({ [name]: (sent.current = text) }), DEBOUNCE_MS);
		return () => clearTimeout(timer);
	}, [name, text]);
	return html`
		<${tag}
			type="search"
			class="grow"
			aria-label=${title}
			placeholder=${title}
			spellcheck=${false}
			value=${text}
			problem=${text === inUrl ? problem : undefined}
			onInput=${(/** @type {Event} */ event) => setText(inputOf(event).value)}
			...${rest}
		/>
	`;
}

/**
 * @param {{label: string, value: string, options: [string, string][], set: (value: string) =>
 *     void}} props
 * @returns {View}
 */
export function Select({ label: title, value, options, set }) {
	return html`
		<select
			aria-label=${title}
			value=${value}
			onChange=${(/** @type {Event} */ event) => set(inputOf(event).value)}
		>
			${options.map(
				([key, text]) => html`<option value=${key}>${text}</option>`,
			)}
		</select>
	`;
}

/**
 * A select that sets one URL parameter.
 * @param {{label: string, name: string, query: Record<string, string>, options: [string,
 *     string][]}} props
 * @returns {View}
 */
export function QuerySelect({ name, query, ...rest }) {
	const set = (/** @type {string} */ value) => changeQuery({ [name]: value });
	return html`<${Select} value=${query[name] ?? ""} set=${set} ...${rest} />`;
}

const TIME_BOUNDS = [
	["after", t("After")],
	["before", t("Before")],
];

/**
 * Fields for the URL parameters that bound a time, shown in local time and stored in UTC.
 * @param {{query: Record<string, string>, bounds?: string[][]}} props each bound is a parameter and
 *     its title
 * @returns {View}
 */
export function TimeRange({ query, bounds = TIME_BOUNDS }) {
	return bounds.map(([name, title]) => {
		const when = new Date(query[name]);
		const local = new Date(when.getTime() - when.getTimezoneOffset() * 60_000);
		const change = (/** @type {Event} */ event) =>
			changeQuery({ [name]: new Date(inputOf(event).value).toJSON() });
		return html`
			<label class="row muted">
				${title}
				<input
					type="datetime-local"
					value=${local.toJSON()?.slice(0, 16) ?? ""}
					onChange=${change}
				/>
			</label>
		`;
	});
}

/**
 * @param {string[]} words enum values of the API
 * @returns {[string, string][]} each value with its label
 */
export function optionsOf(words) {
	return words.map((word) => [word, label(word)]);
}

/** @type {Record<number, string>} */
const PRIORITY_NAMES = { 9: t("9 (first)"), 4: t("4 (normal)"), 0: t("0 (last)") };

/** @type {[string, string][]} */
export const PRIORITIES = [9, 8, 7, 6, 5, 4, 3, 2, 1, 0].map((priority) => [
	String(priority),
	PRIORITY_NAMES[priority] ?? String(priority),
]);
