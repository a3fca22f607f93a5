/** The dialogs of the repair jobs: move, copy, undo, retry, reprioritize, deliver now and purge. */

import { useId, useState } from "preact/hooks";
import { DialogButton } from "../components/dialog.js";
import { Choice, Field, optionsOf, PRIORITIES } from "../components/fields.js";
import { ProblemNotice } from "../components/notices.js";
import { actions } from "../lib/actions.js";
import { call, destinationPath, queryString } from "../lib/api.js";
import { destinationName } from "../lib/format.js";
import { useAction, useLive, usePreview } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { checkedName } from "../lib/names.js";
import { ensureExists } from "./create.js";
import { ExportDialog } from "./downloads.js";
import { JobDialog } from "./job.js";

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
 * A field that suggests the names of destinations of one type.
 * @param {{type: string, value: string, set: (name: string) => void}} props
 * @returns {View}
 */
function TargetField({ type, value, set }) {
	const suggestionsId = useId();
	/** @type {{data?: Page<Destination>}} */
	const { data: known } = useLive(`destinations${queryString({ type, q: value, limit: 20 })}`);
	return html`
		<${Field} label=${t("Target")} list=${suggestionsId} required value=${value} set=${set} />
		<datalist id=${suggestionsId}>
			${known?.items.map(({ name }) => html`<option value=${name} />`)}
		</datalist>
	`;
}

/**
 * A field that suggests the durable subscriptions of a topic.
 * @param {{topic: string, value: string, set: (id: string) => void}} props
 * @returns {View}
 */
function SubscriptionField({ topic, value, set }) {
	const suggestionsId = useId();
	const query = { q: value, limit: 20 };
	const path = destinationPath({ type: "topic", name: topic }, "/subscriptions", query);
	/** @type {{data?: Page<Subscription>}} */
	const { data: known } = usePreview(topic ? path : null, (signal) =>
		call("GET", path, { signal }),
	);
	return html`
		<${Field}
			label=${t("Subscription")}
			placeholder=${t("All of them")}
			hint=${t("Name one to reach only that one.")}
			list=${suggestionsId}
			value=${value}
			set=${set}
		/>
		<datalist id=${suggestionsId}>
			${known?.items.map(({ id, durable }) => durable && html`<option value=${id} />`)}
		</datalist>
	`;
}

/**
 * @param {JobProps & {copies?: boolean}} props
 * @returns {View}
 */
export function MoveDialog({ copies, ...props }) {
	const [type, setType] = useState(/** @type {DestinationType} */ ("queue"));
	const [name, setName] = useState("");
	const [subscription, setSubscription] = useState("");
	const [autoPause, setAutoPause] = useState(true);
	const [revision, setRevision] = useState(0);
	const { run, keys, problem } = useAction();
	const to = { type, name, ...(type === "topic" && subscription && { subscription }) };
	const create = () =>
		run(async () => {
			await ensureExists({ ...actions.create({ ...to, name: checkedName(to.name) }), keys });
			setRevision(revision + 1);
		});
	/** @param {string} code */
	const remedy = (code) =>
		code === "not_found" &&
		html`<button type="button" onClick=${create}>${t("Create it")}</button>`;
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
			request=${name ? request : () => null}
			unready=${t("Name the target to see the count.")}
		>
			<div class="row">
				<${TargetField} type=${type} value=${name} set=${setName} />
				<${Field}
					label=${t("Type")}
					options=${optionsOf(["queue", "topic"])}
					value=${type}
					set=${setType}
				/>
			</div>
			${type === "topic" &&
			html`<${SubscriptionField} topic=${name} value=${subscription} set=${setSubscription} />`}
			${!copies &&
			html`
				<${Choice}
					label=${t("Pause both, move, restore")}
					hint=${t("A move needs both ends paused. Afterwards each is as you left it.")}
					checked=${autoPause}
					set=${setAutoPause}
				/>
			`}
			<${ProblemNotice} problem=${problem} />
		<//>
	`;
}

/**
 * @param {{job: Job, onStart?: (job: Job) => void, onClose: () => void}} props
 * @returns {View}
 */
export function UndoDialog({ job, ...props }) {
	const ends = { from: destinationName(job.from), to: destinationName(job.to ?? job.from) };
	return html`
		<${JobDialog}
			...${props}
			title=${t("Undo job {id}", { id: job.id })}
			submitLabel=${t("Move back")}
			request=${(/** @type {JobFields} */ fields) =>
				actions.onJob(job.id, "undo", { auto_pause: true, ...fields })}
			previewText=${(/** @type {string} */ messages) => t("{messages} will move.", { messages })}
		>
			<p>
				${t(
					"Those that still wait in {to} go back to the end of {from}. Both are paused meanwhile.",
					ends,
				)}
			</p>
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
	return html`
		<${JobDialog}
			...${props}
			title=${t("Change priority in {destination}", {
				destination: destinationName(props.destination),
			})}
			submitLabel=${t("Change priority")}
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
 * @param {JobProps} props
 * @returns {View}
 */
function PurgeDialog(props) {
	return html`
		<${JobDialog}
			...${props}
			danger
			title=${t("Delete messages from {destination}", {
				destination: destinationName(props.destination),
			})}
			submitLabel=${t("Delete")}
			request=${requestOf(props, "purge")}
			previewText=${(/** @type {string} */ messages) =>
				t("{messages} will be deleted for good.", { messages })}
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
		<${DialogButton} dialog=${ReprioritizeDialog} ...${props}>${t("Change priority…")}<//>
		<${DialogButton} dialog=${ExportDialog} needs="browse" ...${props}>${t("Export…")}<//>
		<${DialogButton} dialog=${PurgeDialog} ...${props}>${t("Delete…")}<//>
	`;
}
