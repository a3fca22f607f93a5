/** Labelled form fields. */

import { useEffect, useId, useRef, useState } from "preact/hooks";
import { html } from "../lib/html.js";
import { changeQuery } from "../lib/route.js";

export const TYPING_PAUSE_MS = 250;

/**
 * @param {Event} event
 * @returns {HTMLInputElement}
 */
function inputOf(event) {
	return /** @type {HTMLInputElement} */ (event.currentTarget);
}

/**
 * An input, a text area, or with `options` a select. Other properties go to the control.
 * @param {{label: string, hint?: View, tag?: string, options?: [string, string][],
 *     set: (value: string) => void}} props
 * @returns {View}
 */
export function Field({ label, hint, tag = "input", options, set, ...rest }) {
	const id = useId();
	return html`<div class="field grow">
		<label for=${id}>${label}</label>
		<${options ? "select" : tag}
			id=${id}
			aria-describedby=${hint && `${id}-hint`}
			autocomplete="off"
			spellcheck=${false}
			onInput=${(/** @type {Event} */ event) => set(inputOf(event).value)}
			...${rest}
		>
			${options?.map(([value, text]) => html`<option value=${value}>${text}</option>`)}
		<//>
		${hint && html`<small id="${id}-hint">${hint}</small>`}
	</div>`;
}

/**
 * A checkbox, or with `group` a radio button.
 * @param {{label: string, hint?: string, group?: string, checked: boolean,
 *     set: (checked: boolean) => void}} props
 * @returns {View}
 */
export function Choice({ label, hint, group, checked, set }) {
	const id = useId();
	return html`<div class="choice">
		<input
			id=${id}
			type=${group ? "radio" : "checkbox"}
			name=${group}
			checked=${checked}
			aria-describedby=${hint && `${id}-hint`}
			onChange=${(/** @type {Event} */ event) => set(inputOf(event).checked)}
		/>
		<label for=${id}>${label}</label>
		${hint && html`<small id="${id}-hint">${hint}</small>`}
	</div>`;
}

/**
 * A search box for one parameter of the URL, which it changes when the typing pauses.
 * @param {{label: string, name: string, query: Record<string, string>}} props
 * @returns {View}
 */
export function Search({ label, name, query, ...rest }) {
	const inUrl = query[name] ?? "";
	const [text, setText] = useState(inUrl);
	const sent = useRef(inUrl);
	useEffect(() => {
		if (inUrl !== sent.current) setText((sent.current = inUrl));
	}, [inUrl]);
	useEffect(() => {
		if (text === sent.current) return undefined;
		const timer = setTimeout(() => changeQuery({ [name]: (sent.current = text) }), TYPING_PAUSE_MS);
		return () => clearTimeout(timer);
	}, [name, text]);
	return html`<input
		type="search"
		class="grow"
		aria-label=${label}
		placeholder=${label}
		spellcheck=${false}
		value=${text}
		onInput=${(/** @type {Event} */ event) => setText(inputOf(event).value)}
		...${rest}
	/>`;
}

/**
 * A select for one parameter of the URL.
 * @param {{label: string, name: string, query: Record<string, string>,
 *     options: [string, string][]}} props
 * @returns {View}
 */
export function Pick({ label, name, query, options }) {
	return html`<select
		aria-label=${label}
		value=${query[name] ?? ""}
		onChange=${(/** @type {Event} */ event) => changeQuery({ [name]: inputOf(event).value })}
	>
		${options.map(([value, text]) => html`<option value=${value}>${text}</option>`)}
	</select>`;
}

/** @type {[string, string][]} */
export const DESTINATION_TYPES = [
	["queue", "Queue"],
	["topic", "Topic"],
];

/** @type {[string, string][]} */
export const PRIORITIES = [9, 8, 7, 6, 5, 4, 3, 2, 1, 0].map((priority) => [
	String(priority),
	`${priority}${{ 9: " (first)", 4: " (normal)", 0: " (last)" }[priority] ?? ""}`,
]);
