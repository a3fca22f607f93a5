/** Words one event of the trace as a line of a message's timeline. */

import { exactTime, time } from "../lib/format.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { traceUrl } from "../lib/route.js";
import { actorDetails, actorName } from "./actor.js";
import { Cause } from "./cause.js";
import { DestinationLink, JobLink } from "./layout.js";

const FAULTS = ["failed", "expired", "evicted", "dead_lettered", "deleted"];

/**
 * @param {{place?: DestinationRef}} props the trace omits a place on which the user has no grant
 * @returns {View}
 */
export function Place({ place }) {
	return place
		? html`<${DestinationLink} destination=${place} />`
		: html`<span class="muted">${t("a destination outside your grants")}</span>`;
}

/**
 * @param {TraceEvent} event
 * @param {boolean} isOfCopy whether the event made a copy or a firing of the message whose timeline
 *     this is
 * @returns {View}
 */
function sentenceOf(event, isOfCopy) {
	const otherId = isOfCopy ? event.id : event.source_id;
	const values = {
		from: html`<${Place} place=${event.destination} />`,
		to: html`<${Place} place=${event.to} />`,
		id: otherId && html`<a href=${traceUrl(otherId)}>${otherId}</a>`,
		old: event.previous_priority,
		new: event.priority,
	};
	if (event.event === "sent" && otherId) {
		return isOfCopy
			? t("Fired to {from} as message {id}", values)
			: t("Fired by schedule {id}", values);
	}
	/** @type {Record<string, View>} */
	const sentences = {
		failed: t("Delivery failed"),
		moved: t("Moved to {to}", values),
		dead_lettered: t("Dead-lettered to {to}", values),
		reprioritized: t("Priority changed from {old} to {new}", values),
		restored: t("Restored from the trash"),
		copied: isOfCopy
			? t("Copied to {to} as message {id}", values)
			: t("Copied from message {id} in {from}", values),
		replayed: isOfCopy
			? t("Replayed to {to} as message {id}", values)
			: t("Replayed from message {id} of {from}", values),
	};
	return sentences[event.event] ?? label(event.event);
}

/**
 * @param {TraceEvent} event
 * @returns {View}
 */
function partyOf(event) {
	const who = actorName(event);
	// A firing bears the name of whoever made its schedule.
	if (!who || (event.event === "sent" && event.source_id)) return null;
	if (event.event === "delivered") return t("to {who}", { who });
	return event.event === "failed" ? t("at {who}", { who }) : t("by {who}", { who });
}

/**
 * @param {{event: TraceEvent, previous?: TraceEvent, journeyId: string}} props
 * @returns {View}
 */
export function EventLine({ event, previous, journeyId }) {
	const { at, job, attempt = 0 } = event;
	// A dead letter repeats the cause of the failure before it.
	const cause = event.cause !== previous?.cause && event.cause;
	const isRepeat = attempt > 1 || (attempt > 0 && event.event === "failed");
	const details = [isRepeat && t("attempt {n}", { n: attempt }), actorDetails(event)];
	const tone = FAULTS.includes(event.event) ? "fault" : event.event;
	return html`
		<li class="event event-${tone}">
			<time dateTime=${at} title=${time(at)}>${exactTime(at)}</time>
			<div>
				<p>
					${sentenceOf(event, event.id !== journeyId)}${" "}${partyOf(event)}
					${job && [" · ", html`<${JobLink} id=${job} />`]}${" "}
					<span class="muted details">${details.filter(Boolean).join(" · ")}</span>
				</p>
				${cause && html`<div class="event-cause"><${Cause} cause=${cause} /></div>`}
			</div>
		</li>
	`;
}
