/** The dialogs of the repair jobs: move, copy, retry, reprioritize, deliver now and purge. */

import { useState } from "preact/hooks";
import { DialogButton } from "../components/dialog.js";
import { Choice, Field, PRIORITIES } from "../components/fields.js";
import { actions } from "../lib/actions.js";
import { destinationName } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { isRetainedQueue } from "../lib/mqtt.js";
import { ExportDialog } from "./downloads.js";
import { JobDialog } from "./job.js";
import { useTarget } from "./target.js";
import { useTrashChoice, useUndoPeriod } from "./trash_choice.js";

/** @typedef {import("./job.js").JobProps} JobProps */

/**
 * @param {JobProps} props
 * @param {string} verb
 * @param {JobFields} [own]
 * @returns {(fields: JobFields) => Action}
 */
function requestOf({ destination }, verb, own) {
	return (fields) => actions.job(destination, verb, { ...own, ...fields });
}

/**
 * @param {JobProps & {copies?: boolean}} props
 * @returns {View}
 */
export function MoveDialog({ copies, ...props }) {
	const { to, fields, revision, remedy } = useTarget();
	const [autoPause, setAutoPause] = useState(true);
	const request = copies
		? requestOf(props, "copy", { to })
		: requestOf(props, "move", { to, auto_pause: autoPause });
	const from = { destination: destinationName(props.destination) };
	/** @param {string} messages */
	const previewText = (messages) =>
		copies
			? t("{messages} will be copied.", { messages })
			: t("{messages} will move.", { messages });

	return html`
		<${JobDialog}
			...${props}
			...${{ previewText, revision, remedy }}
			title=${copies
				? t("Copy messages from {destination}", from)
				: t("Move messages from {destination}", from)}
			submitLabel=${copies ? t("Copy") : t("Move")}
			request=${to.name ? request : () => null}
			unready=${t("Name the target to see the count.")}
		>
			${fields}
			${!copies &&
			html`
				<${Choice}
					label=${t("Pause both, move, restore")}
					hint=${t("A move needs both ends paused. Afterwards each is as you left it.")}
					checked=${autoPause}
					set=${setAutoPause}
				/>
			`}
		<//>
	`;
}

/**
 * @param {JobProps} props
 * @returns {View}
 */
function RetryDialog(props) {
	return html`
		<${JobDialog}
			...${props}
			title=${t("Retry dead letters in {destination}", {
				destination: destinationName(props.destination),
			})}
			submitLabel=${t("Retry")}
			request=${requestOf(props, "retry")}
			previewText=${(/** @type {string} */ messages) =>
				t("{messages} will be retried.", { messages })}
		>
			<p>${t("Each returns to the queue or subscription where it failed, with a fresh count.")}</p>
		<//>
	`;
}

/**
 * @param {JobProps} props
 * @returns {View}
 */
export function DeliverDialog(props) {
	return html`
		<${JobDialog}
			...${props}
			ignoresInFlight
			title=${t("Deliver now from {destination}", {
				destination: destinationName(props.destination),
			})}
			submitLabel=${t("Deliver now")}
			request=${requestOf(props, "deliver")}
			previewText=${(/** @type {string} */ messages) =>
				t("{messages} will be ready at once.", { messages })}
		/>
	`;
}

/**
 * @param {JobProps} props
 * @returns {View}
 */
function ReprioritizeDialog(props) {
	const [priority, setPriority] = useState("9");
	const period = useUndoPeriod(props.destination);
	return html`
		<${JobDialog}
			...${props}
			title=${t("Change priority in {destination}", {
				destination: destinationName(props.destination),
			})}
			submitLabel=${t("Change priority")}
			afterPreview=${html`<p>${period.sentence}</p>`}
			request=${requestOf(props, "reprioritize", { priority: Number(priority) })}
			previewText=${(/** @type {string} */ messages) =>
				t("{messages} will get priority {priority}.", { messages, priority })}
		>
			<${Field}
				label=${t("New priority")}
				options=${PRIORITIES}
				value=${priority}
				set=${setPriority}
			/>
		<//>
	`;
}

/**
 * @param {JobProps & {title?: string, request?: (fields: JobFields) => Action}} props `request`
 *     replaces that of a purge of the destination
 * @returns {View}
 */
export function PurgeDialog({ title, request, ...props }) {
	const { permanent, isFinal, fields } = useTrashChoice(props.destination, {
		hint: t("Skips the trash, for data that must really go."),
	});
	const purge = request ?? requestOf(props, "purge");
	/** @param {string} messages */
	const previewText = (messages) =>
		isFinal
			? t("{messages} will be deleted for good.", { messages })
			: t("{messages} will go to the trash.", { messages });
	return html`
		<${JobDialog}
			...${props}
			danger
			title=${title ??
			t("Delete messages from {destination}", { destination: destinationName(props.destination) })}
			submitLabel=${t("Delete")}
			request=${(/** @type {JobFields} */ it) => purge({ ...(permanent && { permanent }), ...it })}
			previewText=${previewText}
			afterPreview=${fields}
		/>
	`;
}

/**
 * @param {Omit<JobProps, "onClose"> & {disabled?: boolean, retriable: boolean, delayed: boolean}}
 *     props
 * @returns {View}
 */
export function RepairButtons({ retriable, delayed, ...props }) {
	return html`
		${retriable && html`<${DialogButton} dialog=${RetryDialog} ...${props}>${t("Retry…")}<//>`}
		${delayed &&
		html`<${DialogButton} dialog=${DeliverDialog} ...${props}>${t("Deliver now…")}<//>`}
		<${DialogButton} dialog=${MoveDialog} ...${props}>${t("Move…")}<//>
		<${DialogButton} dialog=${MoveDialog} copies ...${props}>${t("Copy…")}<//>
		${!isRetainedQueue(props.destination) &&
		html`<${DialogButton} dialog=${ReprioritizeDialog} ...${props}>${t("Change priority…")}<//>`}
		<${DialogButton} dialog=${ExportDialog} needs="browse" ...${props}>${t("Export…")}<//>
		<${DialogButton} dialog=${PurgeDialog} ...${props}>${t("Delete…")}<//>
	`;
}
