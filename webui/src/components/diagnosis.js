/** Shows why a destination's messages are not flowing, with a button for the remedy. */

import { AttributeDialog } from "../dialogs/attribute.js";
import { CloseConnectionButton, DecisionButtons } from "../dialogs/clients.js";
import { DeliverDialog, MoveDialog } from "../dialogs/repairs.js";
import { actions } from "../lib/actions.js";
import { causeText } from "../lib/broker_text.js";
import { age, count, destinationKey, duration, messageCount, time } from "../lib/format.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { may } from "../lib/rights.js";
import { destinationUrl } from "../lib/route.js";
import { ActionButton, DialogButton } from "./dialog.js";
import { showJob } from "./job.js";
import { DestinationLink } from "./layout.js";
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
	const { cause, pause, place: destination, until, peer, transaction, job, limit } = finding;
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
	if (pause) return pauseSentence(pause, !destination);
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
		client_away: t(
			"The MQTT client is not connected, with {messages} ready for up to {age}.",
			values,
		),
		dead_letters: t("{messages} failed elsewhere and came here as dead letters.", values),
		redelivery_delay: t("A redelivery delay holds back {messages}.", values),
		schedule_blocked: t(
			"The scheduler cannot send {messages} to a paused or full destination.",
			values,
		),
		taking_turns: t("Open transactions hold half of its room, so their sends take turns."),
		held_by_move: t("Job {job} holds it paused while it moves messages.", values),
		committing: t("A large commit is being applied, and later messages wait behind it."),
		scheduled: t("A delivery time holds back {messages}.", values),
		retained: t("The broker keeps {messages} here for new subscribers.", values),
		schedules: t("The scheduler keeps {messages} here as schedules.", values),
		moving: t("Consumers are working on {messages}.", values),
		empty: t("Nothing is waiting."),
	};
	return (sentences[cause] ?? finding.sentence) + next;
}

/**
 * The buttons for a remedy that acts on one destination.
 * @param {Finding} finding
 * @param {DestinationRef} destination
 * @param {number} ready the number of its ready messages
 * @returns {View}
 */
function destinationRemedy(finding, destination, ready) {
	const { remedy, cause, messages, limit = "", limit_value: value = 0 } = finding;
	const repair = {
		className: "primary",
		destination,
		onStart: (/** @type {Job} */ job) => showJob(destination, job),
	};
	const waiting = { states: [cause === "scheduled" ? "scheduled" : "retrying"] };
	switch (remedy) {
		case "move":
			// Offer a move only if every ready message is stuck, since it would take them all.
			return html`
				${messages >= ready &&
				html`
					<${DialogButton} dialog=${MoveDialog} ...${repair} filter=${{ states: ["ready"] }}>
						${t("Move them…")}
					<//>
				`}
				${cause === "no_selector_matches" &&
				may("observe all") &&
				html`
					<a class="button" href="${destinationUrl(destination)}?tab=consumers">
						${t("See the selectors")}
					</a>
				`}
			`;
		case "deliver":
			return html`
				<${DialogButton} dialog=${DeliverDialog} ...${repair} filter=${waiting}>
					${t("Deliver them now…")}
				<//>
			`;
		case "retry":
			return (
				may("browse", destination) &&
				html`<a class="button primary" href="#/dead-letters">${t("Review and retry")}</a>`
			);
		case "raise_limit":
			return html`
				<${DialogButton}
					dialog=${AttributeDialog}
					className="primary"
					resource=${destination}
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
	const { remedy, place: destination = null, connection: id, peer, transaction } = finding;
	if (remedy === "resume") {
		return html`
			<${ActionButton} className="primary" action=${actions.resume(destination)}>${t("Resume")}<//>
		`;
	}
	if (remedy === "close_connection") {
		return html`
			<${CloseConnectionButton} connection=${{ id, peer }} className="primary">
				${t("Close the connection…")}
			<//>
		`;
	}
	if (remedy === "check_bridge") {
		return html`<a class="button primary" href="#/bridges">${t("See the bridge")}</a>`;
	}
	if (remedy === "see_schedules") {
		return html`<a class="button primary" href="#/schedules">${t("See the schedules")}</a>`;
	}
	if (finding.cause === "retained" && may("browse")) {
		return html`<a class="button" href="#/mqtt?tab=retained-by-topic">${t("List by topic")}</a>`;
	}
	if (remedy === "decide_transaction") {
		return html`<${DecisionButtons} transaction=${{ id: transaction, state: "prepared" }} />`;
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
	return destination && destinationRemedy(/** @type {Finding} */ (finding), destination, ready);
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
 * @param {{finding: Finding, current?: DestinationRef, ready?: number}} props `current` is the
 *     destination on display, and `ready` the number of its ready messages; a finding about another
 *     destination links to it
 * @returns {View}
 */
function FindingRow({ finding, current, ready = 0 }) {
	const { place: destination } = finding;
	const isOther = destination && current && destinationKey(destination) !== destinationKey(current);
	return html`
		<div class="finding">
			<p>
				${isOther &&
				html`
					<${DestinationLink} destination=${destination} />
					:
				`}${sentenceOf(finding)}
			</p>
			<div class="row"><${Remedy} finding=${finding} ready=${isOther ? 0 : ready} /></div>
		</div>
	`;
}

/**
 * @param {{status: DestinationStatus, destination: DestinationRef}} props
 * @returns {View}
 */
export function Findings({ status: { diagnosis, counts }, destination }) {
	return [diagnosis, diagnosis.also].map(
		(finding) =>
			finding &&
			html`<${FindingRow} finding=${finding} current=${destination} ready=${counts.ready} />`,
	);
}

/**
 * @param {{status: DestinationStatus, destination: DestinationRef}} props
 * @returns {View}
 */
export function DiagnosisNotice(props) {
	return html`
		<section class="notice ${toneOf(props.status.diagnosis)}" aria-label=${t("Diagnosis")}>
			<${Findings} ...${props} />
		</section>
	`;
}

/**
 * Shows a destination's state or, if it is running but needs attention, the cause.
 * @param {{status: DestinationStatus}} props
 * @returns {View}
 */
export function StatusBadge({ status: { state, diagnosis } }) {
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
					<${FindingRow} finding=${finding} />
				</div>
			`,
	);
}
