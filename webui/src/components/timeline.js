/** Draws a conversation from the trace: each message's stays on one time axis, and its events. */

import { useState } from "preact/hooks";
import { count, exactTime, fineDuration, messageCount, time } from "../lib/format.js";
import { usePreview } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { timeIn } from "../lib/journeys.js";
import { t } from "../lib/language.js";
import { isKnownQueue, locate } from "../lib/whereabouts.js";
import { actorName } from "./actor.js";
import { Badge } from "./notices.js";
import { EventLine, Place } from "./trace_event.js";

/** @typedef {import("../lib/journeys.js").Conversation} Conversation */
/** @typedef {import("../lib/journeys.js").Journey} Journey */
/** @typedef {import("../lib/journeys.js").Stay} Stay */

const JOURNEYS_AT_A_TIME = 20;

/** The part of the axis, in percent, that is left for periods that have not ended. */
const OPEN_PERCENT = 12;

/**
 * @param {{stay: Stay, conversation: Conversation}} props
 * @returns {View}
 */
function Bar({ stay, conversation: { firstMs, lastMs, journeys } }) {
	const isOpen = journeys.some(({ stays }) => !stays[stays.length - 1].hasEnded);
	const percentPerMs = (isOpen ? 100 - OPEN_PERCENT : 100) / Math.max(lastMs - firstMs, 1);
	const periods = stay.periods.filter(({ fromMs, toMs }, index) => !index || fromMs !== toMs);
	return html`
		<div class="stay-bar" aria-hidden="true">
			${periods.map(({ stage, fromMs, toMs }) => {
				const left = (fromMs - firstMs) * percentPerMs;
				const right = toMs === undefined ? 100 : (toMs - firstMs) * percentPerMs;
				return html`
					<span
						class="stage-${stage} ${toMs === undefined ? "open" : ""}"
						style=${{ left: `min(${left}%, 100% - 3px)`, width: `${right - left}%` }}
					/>
				`;
			})}
		</div>
	`;
}

/**
 * @param {{stay: Stay, journey: Journey, conversation: Conversation, message?: Message}} props
 *     `message` is as the broker has it now
 * @returns {View}
 */
function StayRow({ stay, journey, conversation, message }) {
	// The trace may lack the end of the open period, so that counts only if the broker confirms it.
	const isDelivered = message?.state === "in_flight" || message?.state === "held";
	const stage = message && (isDelivered ? "with_consumer" : "waiting");
	const nowMs = stay.periods.at(-1)?.stage === stage ? Date.now() : undefined;
	const waiting = timeIn(stay, "waiting", nowMs);
	const withConsumer = timeIn(stay, "with_consumer", nowMs);
	return html`
		<li class="stay">
			<div class="stay-summary">
				<strong><${Place} place=${stay.place} /></strong>
				<${Bar} stay=${stay} conversation=${conversation} />
				<p class="row">
					${waiting !== null &&
					html`
						<span class="legend stage-waiting">
							${t("Waiting {duration}", { duration: fineDuration(waiting) })}
						</span>
					`}
					${withConsumer !== null &&
					html`
						<span class="legend stage-with_consumer">
							${t("With the consumer {duration}", { duration: fineDuration(withConsumer) })}
						</span>
					`}
				</p>
			</div>
			${stay.hasGap &&
			html`<p class="muted">${t("The trace lacks steps here, so the times are incomplete.")}</p>`}
			${stay.events.length > 0 &&
			html`
				<ol class="events">
					${stay.events.map(
						(event, index) => html`
							<${EventLine}
								event=${event}
								previous=${stay.events[index - 1]}
								journeyId=${journey.id}
							/>
						`,
					)}
				</ol>
			`}
		</li>
	`;
}

/**
 * @param {Journey} journey
 * @param {boolean} isMissing
 * @returns {View} where the message is, or how it left
 */
function outcomeOf({ stays, events }, isMissing) {
	const { place, hasEnded } = stays[stays.length - 1];
	const last = events[events.length - 1];
	const who = actorName(last);
	const values = { place: html`<${Place} place=${place} />`, time: time(last.at), who };
	if (!hasEnded && !isKnownQueue(place)) return t("It went to {place}.", values);
	if (!hasEnded) {
		return isMissing
			? t("It was last in {place}. The trace does not say how it left.", values)
			: t("It is in {place}.", values);
	}
	if (last.event === "expired") return t("It expired in {place} at {time}.", values);
	if (last.event === "evicted") return t("It was evicted from {place} at {time}.", values);
	if (last.event === "deleted") {
		return who
			? t("It was deleted from {place} by {who} at {time}.", values)
			: t("It was deleted from {place} at {time}.", values);
	}
	if (last.bridge) return t("It was carried from {place} by {who} at {time}.", values);
	return who
		? t("It was consumed from {place} by {who} at {time}.", values)
		: t("It was consumed from {place} at {time}.", values);
}

/**
 * @param {{journey: Journey, conversation: Conversation}} props
 * @returns {View}
 */
function JourneyView({ journey, conversation }) {
	const { id, messageId, stays, events, startsMidway } = journey;
	const { data: found } = usePreview([id, events.length], (signal) => locate(journey, signal));
	const { message, url, trashUrl, isMissing = false } = found ?? {};
	const waiting = message && (message.kind === "normal" ? message.state : message.kind);
	const state = stays[stays.length - 1].hasEnded ? events[events.length - 1].event : waiting;
	const title = t("Message {id}", { id });
	return html`
		<article class="journey" aria-label=${title}>
			<div class="row">
				<h3>${title}</h3>
				${state && html`<${Badge} state=${state} />`}
				<code class="muted grow">${messageId}</code>
				${url && html`<a href=${url}>${t("Open the message")}</a>`}
				${trashUrl && html`<a href=${trashUrl}>${t("See it in the trash")}</a>`}
			</div>
			<p class="outcome">${outcomeOf(journey, isMissing)}</p>
			${startsMidway && html`<p class="muted">${t("Its earlier steps are not in the trace.")}</p>`}
			<ol class="stays">
				${stays.map((stay) => html`<${StayRow} ...${{ stay, journey, conversation, message }} />`)}
			</ol>
		</article>
	`;
}

/**
 * @param {{conversation: Conversation}} props
 * @returns {View}
 */
export function Timeline({ conversation }) {
	const { correlationId: id, journeys, firstMs, lastMs } = conversation;
	const [shown, setShown] = useState(JOURNEYS_AT_A_TIME);
	const title = id ? t("Conversation {id}", { id }) : t("Timeline");
	const period = t("{messages}, over {duration} from {time}", {
		messages: messageCount(journeys.length),
		duration: fineDuration(lastMs - firstMs),
		time: exactTime(new Date(firstMs).toJSON()),
	});
	return html`
		<section class="card timeline">
			<header class="row">
				<h2 class="grow">${title}</h2>
				<span class="muted">${period}</span>
			</header>
			${journeys
				.slice(0, shown)
				.map(
					(journey) => html`<${JourneyView} key=${journey.id} ...${{ journey, conversation }} />`,
				)}
			${journeys.length > shown &&
			html`
				<footer class="row">
					<span class="grow muted">
						${t("Showing {shown} of {total}", { shown, total: count(journeys.length) })}
					</span>
					<button type="button" onClick=${() => setShown(shown + JOURNEYS_AT_A_TIME)}>
						${t("Show more")}
					</button>
				</footer>
			`}
		</section>
	`;
}
