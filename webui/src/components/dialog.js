/**
 * Modal dialogs, the buttons that open them, and buttons that act without a dialog. The browser
 * keeps the focus inside an open <dialog>.
 */

import { useContext, useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { perform, withReason } from "../lib/actions.js";
import { DOUBLE_CLICK_MS, dropSecondClick } from "../lib/double_click.js";
import { emit, listen } from "../lib/events.js";
import { refresh, useAction } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { destinationOf, may } from "../lib/rights.js";
import { onNavigation } from "../lib/route.js";
import { RowGone } from "../lib/stable_rows.js";
import { CopyAs } from "./copy_as.js";
import { Field } from "./fields.js";
import { ProblemNotice } from "./notices.js";

/**
 * @param {{title: string, onClose: () => void, children: (close: () => void) => View}} props
 * @returns {View}
 */
function Modal({ title, onClose, children }) {
	const element = useRef(/** @type {HTMLDialogElement | null} */ (null));
	const id = useId();
	useLayoutEffect(() => element.current?.showModal(), []);
	return html`
		<dialog ref=${element} aria-labelledby=${id} onClose=${onClose}>
			<h2 id=${id}>${title}</h2>
			${children(() => element.current?.close())}
		</dialog>
	`;
}

/**
 * @param {() => Action | null} build throws a Problem if the form's input is invalid
 * @returns {Action | null} null while the form is incomplete or invalid
 */
function actionSoFar(build) {
	try {
		return build();
	} catch {
		return null;
	}
}

/** The error codes after which a change may or may not have been made. */
const IN_DOUBT = ["unreachable", "unavailable"];

/**
 * Remembers an action whose response was lost, so that the next submit retries exactly that action,
 * even if the form has reloaded its data since. Editing any field but the reason forgets it.
 * @returns {{lost: Action | null, remember: (action: Action, problem: {code: string}) => void,
 *     listeners: object}} spread the listeners on the form
 */
function useLostAction() {
	const [lost, setLost] = useState(/** @type {Action | null} */ (null));
	/** @type {(selector: string) => (event: Event) => void} */
	const forgetOn = (selector) => (event) => {
		if (/** @type {Element} */ (event.target).closest(selector)) setLost(null);
	};
	return {
		lost,
		remember: (action, { code }) => setLost(IN_DOUBT.includes(code) ? action : null),
		listeners: {
			onInput: forgetOn(":is(input, select, textarea):not([name=reason])"),
			onClick: forgetOn("button[type=button]"),
		},
	};
}

/**
 * @param {{result: View, close: () => void}} props
 * @returns {View}
 */
function Result({ result, close }) {
	return html`
		<div class="stack">
			<div role="status">${result}</div>
			<footer class="row">
				<button type="button" class="primary" onClick=${close}>${t("Close")}</button>
			</footer>
		</div>
	`;
}

/**
 * @typedef {object} DialogProps
 * @property {string} title
 * @property {string} submitLabel the text of the submit button
 * @property {() => Action | null} action returns null while the form is incomplete
 * @property {(action: Action, signal: AbortSignal) => Promise<unknown>} [submit] replaces
 *     `perform`; the signal aborts when the dialog closes
 * @property {() => void} [onInterrupt] called by Cancel during `submit`, instead of closing
 * @property {(response: any) => View} [renderResult] keeps the dialog open after a success, to show
 *     the result
 * @property {string | false} [reasonHint] false hides the reason field
 * @property {boolean} [danger]
 * @property {boolean} [ready] false disables the submit button
 * @property {() => void} onClose
 * @property {View} [children]
 */

/**
 * A form that performs an action. It closes on success, and shows the error otherwise.
 * @param {DialogProps} props
 * @returns {View}
 */
export function Dialog({
	title,
	submitLabel,
	action,
	submit = (it) => perform(it),
	onInterrupt,
	renderResult,
	reasonHint = t("Optional. It goes into the audit trail."),
	danger,
	ready = true,
	onClose,
	children,
}) {
	const { run, keys, busy, problem } = useAction();
	const [reason, setReason] = useState("");
	const [result, setResult] = useState(/** @type {View} */ (null));
	const [closing] = useState(() => new AbortController());
	const { lost, remember, listeners } = useLostAction();
	const known = lost ?? actionSoFar(action);
	const disabled = busy || !(ready || lost);
	useEffect(() => () => closing.abort(), []);

	/** @param {() => void} close */
	const form = (close) => {
		/** @param {Event} event */
		const onSubmit = (event) => {
			event.preventDefault();
			run(async () => {
				const attempt = { ...(lost ?? /** @type {Action} */ (action())), keys };
				const request = withReason(attempt, reason);
				const response = await submit(request, closing.signal).catch((error) => {
					remember(attempt, error);
					throw error;
				});
				return renderResult ? setResult(renderResult(response)) : close();
			});
		};
		if (result) return html`<${Result} result=${result} close=${close} />`;
		return html`
			<form class="stack" onSubmit=${onSubmit} ...${listeners}>
				${children}
				${reasonHint &&
				html`
					<${Field}
						label=${t("Reason")}
						name="reason"
						placeholder=${reasonHint}
						value=${reason}
						set=${setReason}
					/>
				`}
				<${ProblemNotice} problem=${problem} always />
				${known &&
				html`
					<details>
						<summary>${t("As curl, or as a command")}</summary>
						<${CopyAs} action=${withReason(known, reason)} />
					</details>
				`}
				<footer class="row">
					<button type="button" onClick=${(busy && onInterrupt) || close}>${t("Cancel")}</button>
					<button class=${danger ? "danger" : "primary"} disabled=${disabled}>
						${submitLabel}
					</button>
				</footer>
			</form>
		`;
	};
	return html`<${Modal} title=${title} onClose=${onClose}>${form}<//>`;
}

/**
 * A button that opens `dialog` with the remaining props. `DialogHost` renders the dialog outside
 * the page, so it stays open when the button's row or notice disappears.
 * @param {{dialog: Function, needs?: string, className?: string, disabled?: boolean, hint?: string,
 *     children?: View}} props nothing is rendered unless the user has the right `needs`
 * @returns {View}
 */
export function DialogButton({
	dialog,
	needs = "manage",
	className,
	disabled,
	hint,
	children,
	...props
}) {
	const gone = useContext(RowGone);
	const { destination, resource, action } = /** @type {Record<string, any>} */ (props);
	if (!may(needs, destination ?? resource ?? destinationOf(action))) return null;
	const open = () => {
		dropSecondClick();
		emit("dialog", { dialog, props, key: performance.now() });
	};
	return html`
		<button
			type="button"
			class=${className}
			disabled=${disabled || gone}
			title=${hint}
			aria-label=${hint}
			aria-haspopup="dialog"
			onClick=${open}
		>
			${children}
		</button>
	`;
}

/**
 * Renders the dialog that was opened last, and closes it when the user navigates.
 * @returns {View}
 */
export function DialogHost() {
	const [opened, setOpened] = useState(
		/** @type {{dialog: Function, props: object, key: number} | null} */ (null),
	);
	useLayoutEffect(() => listen("dialog", setOpened), []);
	useLayoutEffect(() => onNavigation(() => setOpened(null)), []);
	if (!opened) return null;
	// The close event is asynchronous, so another dialog may be open by the time it fires.
	const onClose = () => setOpened((latest) => (latest === opened ? null : latest));
	return html`<${opened.dialog} key=${opened.key} ...${opened.props} onClose=${onClose} />`;
}

/**
 * @param {{title: string, action: Action, onClose: () => void}} props
 * @returns {View}
 */
function CopyDialog({ title, action, onClose }) {
	/** @param {() => void} close */
	const content = (close) => html`
		<div class="stack">
			<${CopyAs} action=${action} />
			<footer class="row"><button type="button" onClick=${close}>${t("Close")}</button></footer>
		</div>
	`;
	return html`<${Modal} title=${title} onClose=${onClose}>${content}<//>`;
}

/**
 * Performs an action on one click. A small button beside it shows the curl line and the command.
 * @param {{action: Action, className?: string, disabled?: boolean, onDone?: (response: any) =>
 *     void, children: string}} props
 * @returns {View}
 */
export function ActionButton({ action, className, disabled, onDone, children }) {
	const { run, keys, busy, problem } = useAction();
	const gone = useContext(RowGone);
	// Once Pause has turned into Resume, the next Pause is a new change.
	useLayoutEffect(() => keys.clear(), [action.path]);
	// The button stays disabled for the length of a double click, however fast the response is.
	const act = () =>
		run(() =>
			Promise.all([
				perform(action, { keys }).then(onDone).then(refresh),
				new Promise((resolve) => setTimeout(resolve, DOUBLE_CLICK_MS)),
			]),
		);
	const need = /^(broker|bridges)\//.test(action.path) ? "manage all" : "manage";
	if (!may(need, destinationOf(action))) return null;
	return html`
		<span class="button-group">
			<button type="button" class=${className} disabled=${busy || disabled || gone} onClick=${act}>
				${children}
			</button>
			<${DialogButton}
				dialog=${CopyDialog}
				title=${children}
				action=${action}
				className="mono"
				hint=${t("As curl, or as a command")}
			>
				$_
			<//>
		</span>
		<${ProblemNotice} problem=${problem} />
	`;
}

/**
 * Asks for confirmation of an action that needs no input.
 * @param {{title: string, submitLabel: string, action: Action, warning: View, onClose:
 *     () => void}} props
 * @returns {View}
 */
export function ConfirmDialog({ action, warning, ...rest }) {
	return html`<${Dialog} danger action=${() => action} ...${rest}><p>${warning}</p><//>`;
}
