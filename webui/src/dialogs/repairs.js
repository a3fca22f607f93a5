/** The dialogs of the repair jobs: move, copy, undo, retry, reprioritize, deliver now and purge. */

import { useId, useState } from "preact/hooks";
import { actions } from "../lib/actions.js";
import { call, placePath, queryString } from "../lib/api.js";
import { placeName } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { checkedName } from "../lib/names.js";
import { useAction, useLive, usePreview } from "../lib/requests.js";
import { Opener } from "../parts/dialog.js";
import { Choice, Field, optionsOf, PRIORITIES } from "../parts/fields.js";
import { ProblemNotice } from "../parts/notices.js";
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
function requestOf({ place }, verb, own) {
	return (fields) => actions.job(place, verb, { ...own, ...fields });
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
	const path = placePath({ type: "topic", name: topic }, "/subscriptions", { q: value, limit: 20 });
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
	const from = { place: placeName(props.place) };
	/** @param {string} messages */
	const outcome = (messages) =>
		copies
			? t("{messages} will be copied.", { messages })
			: t("{messages} will move.", { messages });

	return html`
		<${JobDialog}
			...${props}
			...${{ outcome, revision, remedy }}
			title=${copies
				? t("Copy messages from {place}", from)
				: t("Move messages from {place}", from)}
			verb=${copies ? t("Copy") : t("Move")}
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
	const ends = { from: placeName(job.from), to: placeName(job.to ?? job.from) };
	return html`
		<${JobDialog}
			...${props}
			title=${t("Undo job {id}", { id: job.id })}
			verb=${t("Move back")}
			request=${(/** @type {JobFields} */ fields) =>
				actions.onJob(job.id, "undo", { auto_pause: true, ...fields })}
			outcome=${(/** @type {string} */ messages) => t("{messages} will move.", { messages })}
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
			title=${t("Retry dead letters in {place}", { place: placeName(props.place) })}
			verb=${t("Retry")}
			request=${requestOf(props, "retry")}
			outcome=${(/** @type {string} */ messages) => t("{messages} will be retried.", { messages })}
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
			keeps
			title=${t("Deliver now from {place}", { place: placeName(props.place) })}
			verb=${t("Deliver now")}
			request=${requestOf(props, "deliver")}
			outcome=${(/** @type {string} */ messages) =>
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
			title=${t("Change priority in {place}", { place: placeName(props.place) })}
			verb=${t("Change priority")}
			request=${requestOf(props, "reprioritize", { priority: Number(priority) })}
			outcome=${(/** @type {string} */ messages) =>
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
			title=${t("Delete messages from {place}", { place: placeName(props.place) })}
			verb=${t("Delete")}
			request=${requestOf(props, "purge")}
			outcome=${(/** @type {string} */ messages) =>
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
		${retriable && html`<${Opener} dialog=${RetryDialog} ...${props}>${t("Retry…")}<//>`}
		${delayed && html`<${Opener} dialog=${DeliverDialog} ...${props}>${t("Deliver now…")}<//>`}
		<${Opener} dialog=${MoveDialog} ...${props}>${t("Move…")}<//>
		<${Opener} dialog=${MoveDialog} copies ...${props}>${t("Copy…")}<//>
		<${Opener} dialog=${ReprioritizeDialog} ...${props}>${t("Change priority…")}<//>
		<${Opener} dialog=${ExportDialog} needs="browse" ...${props}>${t("Export…")}<//>
		<${Opener} dialog=${PurgeDialog} ...${props}>${t("Delete…")}<//>
	`;
}
