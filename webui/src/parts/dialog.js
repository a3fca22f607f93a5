/** A modal form. The browser keeps the focus inside it, and Escape closes it. */

import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { html } from "../lib/html.js";
import { useAction } from "../lib/requests.js";
import { ProblemNotice } from "./notices.js";

/**
 * It closes once `submit` has succeeded, and shows a refusal otherwise.
 * @param {{title: string, verb: string, danger?: boolean, ready?: boolean,
 *     submit: () => Promise<unknown>, onClose: () => void, children?: View}} props
 * @returns {View}
 */
export function Dialog({ title, verb, danger, ready = true, submit, onClose, children }) {
	const element = useRef(/** @type {HTMLDialogElement | null} */ (null));
	const { run, busy, problem } = useAction();
	const id = useId();
	const close = () => element.current?.close();
	/** @param {Event} event */
	const onSubmit = (event) => {
		event.preventDefault();
		run(() => submit().then(close));
	};
	useLayoutEffect(() => element.current?.showModal(), []);
	return html`<dialog ref=${element} aria-labelledby=${id} onClose=${onClose}>
		<form class="stack" onSubmit=${onSubmit}>
			<h2 id=${id}>${title}</h2>
			${children}
			<${ProblemNotice} problem=${problem} always />
			<footer class="row">
				<button type="button" onClick=${close}>Cancel</button>
				<button class=${danger ? "danger" : "primary"} disabled=${busy || !ready}>${verb}</button>
			</footer>
		</form>
	</dialog>`;
}

/**
 * A button that opens `dialog`, which gets the other properties.
 * @param {{dialog: Function, style?: string, disabled?: boolean, children?: View}} props
 * @returns {View}
 */
export function Opener({ dialog, style, disabled, children, ...rest }) {
	const [opening, setOpening] = useState(0);
	const open = () => setOpening(performance.now());
	// The browser reports a close late, perhaps after the button has been pressed again.
	const onClose = () => setOpening((latest) => (latest === opening ? 0 : latest));
	return html`<button type="button" class=${style} disabled=${disabled} onClick=${open}>
			${children}
		</button>
		${opening > 0 && html`<${dialog} key=${opening} ...${rest} onClose=${onClose} />`}`;
}
