/** A queue, a topic or a subscription. */

import { PauseDialog, ResumeButton } from "../dialogs/pause.js";
import { SendDialog } from "../dialogs/send.js";
import { placePath } from "../lib/api.js";
import { count, counted, duration, label, size } from "../lib/format.js";
import { html } from "../lib/html.js";
import { useLive } from "../lib/requests.js";
import { changeQuery } from "../lib/route.js";
import { Opener } from "../parts/dialog.js";
import { JobNotice } from "../parts/job.js";
import { Figures, Heading, PlaceLink } from "../parts/layout.js";
import { Badge, PauseNotice, ProblemNotice } from "../parts/notices.js";
import { AttributeList } from "./attribute_list.js";
import { MessageList } from "./message_list.js";
import { SubscriptionList } from "./subscription_list.js";

/**
 * @param {Place} place
 * @returns {View[]} links to what stands above it
 */
export function crumbsOf({ type, name, subscription }) {
	const all = html`<a href="#/">Destinations</a>`;
	return subscription ? [all, html`<${PlaceLink} place=${{ type, name }} />`] : [all];
}

/**
 * @param {Holder} holder
 * @returns {[string, View][]}
 */
function figuresOf(holder) {
	/** @type {[string, View][]} */
	const states = Object.entries(holder.counts).map(([state, n]) => [label(state), count(n)]);
	return [
		["Depth", count(holder.depth)],
		...states,
		["Size", size(holder.bytes)],
		["Oldest", duration(holder.oldest_age_ms)],
		["Consumers", count(holder.consumers)],
	];
}

/**
 * @param {{place: Place, holder: Holder}} props
 * @returns {View}
 */
function Standing({ place, holder }) {
	if (holder.pause) {
		return html`<${PauseNotice} pause=${holder.pause}>
			<${ResumeButton} path=${placePath(place, "/resume")} />
		<//>`;
	}
	if (!holder.counts.ready || holder.consumers) return null;
	return html`<p class="notice info">
		<strong>No consumer is attached</strong>, with ${counted(holder.counts.ready, "message")} ready.
	</p>`;
}

/**
 * @param {{place: Place, query: Record<string, string>}} props
 * @returns {View}
 */
export function PlacePage({ place, query }) {
	/** @type {{data?: Holder, problem?: Error}} */
	const { data: holder, problem } = useLive(placePath(place));
	const title = place.subscription ?? place.name;
	const crumbs = [...crumbsOf(place), label(place.subscription ? "subscription" : place.type)];
	if (!holder) {
		return html`<${Heading} title=${title} crumbs=${crumbs} />
			<${ProblemNotice} problem=${problem} />`;
	}
	const { attributes, attribute_sources: sources } = holder;
	const job = holder.job ?? query.job;
	const badge = html`<${Badge} state=${holder.state} />`;
	const fullyPaused = place.subscription ? holder.pause : holder.pause?.state === "paused";
	const list = place.type === "topic" && !place.subscription ? SubscriptionList : MessageList;

	return html`<${Heading} title=${title} crumbs=${crumbs} badge=${badge}>
			${!place.subscription &&
			html`<${Opener} dialog=${SendDialog} place=${place}>Send a message…<//>`}
			<${Opener} dialog=${PauseDialog} place=${place} disabled=${Boolean(fullyPaused)}>Pause…<//>
		<//>
		<${Standing} place=${place} holder=${holder} />
		${job &&
		html`<${JobNotice} key=${job} id=${job} onDismiss=${() => changeQuery({ job: null })} />`}
		${holder.selector && html`<p class="quiet">It keeps only <code>${holder.selector}</code></p>`}
		<${Figures} items=${figuresOf(holder)} />
		<${list} place=${place} holder=${holder} query=${query} />
		${sources &&
		html`<${AttributeList} place=${place} values=${attributes} sources=${sources} />`}`;
}
