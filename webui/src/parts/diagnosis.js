/** Shows why a destination's messages are not flowing, with a button for the remedy. */

import { AttributeDialog } from "../dialogs/attribute.js";
import { CloseConnection, Decisions } from "../dialogs/clients.js";
import { DeliverDialog, MoveDialog } from "../dialogs/repairs.js";
import { actions } from "../lib/actions.js";
import { causeText } from "../lib/broker_text.js";
import { age, count, duration, messageCount, placeKey, time } from "../lib/format.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { may } from "../lib/rights.js";
import { placeLink } from "../lib/route.js";
import { ActionButton, Opener } from "./dialog.js";
import { showJob } from "./job.js";
import { PlaceLink } from "./layout.js";
import { Badge } from "./notices.js";

/**
 * @param {Pause} pause
 * @param {boolean} ofBroker
 * @returns {string}
 */
function pauseSentence({ state, by, at, reason }, ofBroker) {
	const values = { state: label(state), by, age: age(at) };
	const sentence = ofBroker
		? t("Whole broker: {state} by {by}, {age} ago.", values)
		: t("{state} by {by}, {age} ago.", values);
	if (!reason) return sentence;
	return `${sentence} ${t("Reason: {reason}", { reason: causeText(reason) })}`;
}

/**
 * @param {Finding} finding
 * @returns {string}
 */
function sentenceOf(finding) {
	const { cause, pause, place, until, peer, transaction, job, limit } = finding;
	const values = {
		messages: messageCount(finding.messages),
		age: duration(finding.for_ms),
		peer,
		bridge: finding.bridge,
		transaction,
		job,
		limit,
		value: count(finding.limit_value ?? 0),
	};
	const next = until ? ` ${t("The next is due at {time}.", { time: time(until) })}` : "";
	if (pause) return pauseSentence(pause, !place);
	/** @type {Record<string, string>} */
	const sentences = {
		disk_low: t("The broker is short of disk space, so persistent sends wait."),
		memory_low: t("The broker is at its limit on memory, so sends to this backlog wait."),
		full: t("It is full at {limit} = {value}, so it takes no more.", values),
		prepared_transaction: t(
			"Prepared transaction {transaction} has held {messages} for {age}.",
			values,
		),
		bridge_target_full: t(
			"The target of the bridge {bridge} is probably full or paused. It has taken nothing for {age}, with {messages} waiting.",
			values,
		),
		unacknowledged: t(
			"The consumer at {peer} has held {messages} for {age} without acknowledging.",
			values,
		),
		open_transaction: t(
			"The consumer at {peer} has held {messages} for {age} without committing.",
			values,
		),
		damaged: t("{messages} cannot be read from the store.", values),
		no_selector_matches: t(
			"No consumer's selector matches {messages}, waiting for up to {age}.",
			values,
		),
		not_asking: t(
			"The consumer at {peer} has asked for nothing for {age}, with {messages} ready.",
			values,
		),
		no_consumer: t("No consumer is attached, with {messages} ready for up to {age}.", values),
		dead_letters: t("{messages} failed elsewhere and came here as dead letters.", values),
		redelivery_delay: t("A redelivery delay holds back {messages}.", values),
		held_by_move: t("Job {job} holds it paused while it moves messages.", values),
		scheduled: t("A delivery time holds back {messages}.", values),
		moving: t("Consumers are working on {messages}.", values),
		empty: t("Nothing is waiting."),
	};
	return (sentences[cause] ?? finding.sentence) + next;
}

/**
 * The buttons for a remedy that acts on one destination.
 * @param {Finding} finding
 * @param {DestinationRef} place
 * @param {number} ready the number of its ready messages
 * @returns {View}
 */
function placeRemedy(finding, place, ready) {
	const { remedy, cause, messages, limit = "", limit_value: value = 0 } = finding;
	const repair = {
		style: "primary",
		place,
		onStart: (/** @type {Job} */ job) => showJob(place, job),
	};
	const waiting = { states: [cause === "scheduled" ? "scheduled" : "retrying"] };
	switch (remedy) {
		case "move":
			// Offer a move only if every ready message is stuck, since it would take them all.
			return html`
				${messages >= ready &&
				html`
					<${Opener} dialog=${MoveDialog} ...${repair} filter=${{ states: ["ready"] }}>
						${t("Move them…")}
					<//>
				`}
				${cause === "no_selector_matches" &&
				may("observe all") &&
				html`
					<a class="button" href="${placeLink(place)}?tab=consumers">${t("See the selectors")}</a>
				`}
			`;
		case "deliver":
			return html`
				<${Opener} dialog=${DeliverDialog} ...${repair} filter=${waiting}>
					${t("Deliver them now…")}
				<//>
			`;
		case "retry":
			return (
				may("browse", place) &&
				html`<a class="button primary" href="#/dead-letters">${t("Review and retry")}</a>`
			);
		case "raise_limit":
			return html`
				<${Opener}
					dialog=${AttributeDialog}
					style="primary"
					owner=${place}
					name=${limit}
					proposed=${{ [limit]: String(Math.max(2 * value, 1)) }}
				>
					${t("Raise the limit…")}
				<//>
			`;
		default:
			return null;
	}
}

/**
 * @param {{finding: Pick<Finding, "remedy"> & Partial<Finding>, ready: number}} props
 * @returns {View}
 */
function Remedy({ finding, ready }) {
	const { remedy, place = null, connection: id, peer, transaction } = finding;
	if (remedy === "resume") {
		return html`
			<${ActionButton} style="primary" action=${actions.resume(place)}>${t("Resume")}<//>
		`;
	}
	if (remedy === "close_connection") {
		return html`
			<${CloseConnection} connection=${{ id, peer }} style="primary">
				${t("Close the connection…")}
			<//>
		`;
	}
	if (remedy === "check_bridge") {
		return html`<a class="button primary" href="#/bridges">${t("See the bridge")}</a>`;
	}
	if (remedy === "decide_transaction") {
		return html`<${Decisions} transaction=${{ id: transaction, state: "prepared" }} />`;
	}
	if (remedy === "free_disk" || remedy === "free_memory") {
		return html`
			<a
				class="button primary"
				href="#/destinations?sort=${remedy === "free_disk" ? "-bytes" : "-depth"}"
			>
				${t("Show the largest")}
			</a>
			${may("administer") &&
			html`
				<a class="button" href="#/settings?q=limits.${remedy.slice("free_".length)}">
					${t("Change the limit")}
				</a>
			`}
		`;
	}
	return place && placeRemedy(/** @type {Finding} */ (finding), place, ready);
}

/**
 * @param {Finding} finding
 * @returns {string}
 */
function toneOf({ cause, attention }) {
	if (attention) return cause === "paused" ? "warn" : "bad";
	if (cause === "empty") return "";
	return cause === "moving" ? "good" : "info";
}

/**
 * @param {{finding: Finding, own?: DestinationRef, ready?: number}} props `own` is the destination
 *     on display, and `ready` the number of its ready messages; a finding about another destination
 *     links to it
 * @returns {View}
 */
function Line({ finding, own, ready = 0 }) {
	const { place } = finding;
	const elsewhere = place && own && placeKey(place) !== placeKey(own);
	return html`
		<div class="finding">
			<p>
				${elsewhere &&
				html`
					<${PlaceLink} place=${place} />
					:
				`}${sentenceOf(finding)}
			</p>
			<div class="row"><${Remedy} finding=${finding} ready=${elsewhere ? 0 : ready} /></div>
		</div>
	`;
}

/**
 * @param {{holder: DestinationStatus, place: DestinationRef}} props
 * @returns {View}
 */
export function Findings({ holder: { diagnosis, counts }, place }) {
	return [diagnosis, diagnosis.also].map(
		(finding) =>
			finding && html`<${Line} finding=${finding} own=${place} ready=${counts.ready} />`,
	);
}

/**
 * @param {{holder: DestinationStatus, place: DestinationRef}} props
 * @returns {View}
 */
export function DiagnosisNotice(props) {
	return html`
		<section class="notice ${toneOf(props.holder.diagnosis)}" aria-label=${t("Diagnosis")}>
			<${Findings} ...${props} />
		</section>
	`;
}

/**
 * Shows a destination's state or, if it is running but needs attention, the cause.
 * @param {{holder: DestinationStatus}} props
 * @returns {View}
 */
export function StandingBadge({ holder: { state, diagnosis } }) {
	const stuck = diagnosis.attention && state === "running";
	return html`
		<${Badge}
			state=${stuck ? diagnosis.cause : state}
			tone=${stuck ? toneOf(diagnosis) : undefined}
		/>
	`;
}

/**
 * Notices for the conditions that stop every destination: a full disk and a broker-wide pause.
 * @param {{broker: Broker}} props
 * @returns {View}
 */
export function BrokerNotices({ broker: { disk, pause } }) {
	const blank = { messages: 0, for_ms: 0, place: null };
	const findings = [
		disk.full && { ...blank, cause: "disk_low", remedy: "free_disk" },
		pause && { ...blank, cause: "paused", remedy: "resume", pause },
	];
	return findings.map(
		(finding) =>
			finding &&
			html`
				<div class="notice ${finding.cause === "paused" ? "warn" : "bad"}">
					<${Line} finding=${finding} />
				</div>
			`,
	);
}
