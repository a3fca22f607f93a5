/** The page of a queue, a topic or a subscription: its status, its buttons and its tabs. */

import { DeletePlace } from "../dialogs/delete_place.js";
import { PauseDialog } from "../dialogs/pause.js";
import { SendDialog } from "../dialogs/send.js";
import { ImportDialog } from "../dialogs/import.js";
import { actions } from "../lib/actions.js";
import { placePath } from "../lib/api.js";
import { count, duration, rate, size } from "../lib/format.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { visibleName } from "../lib/names.js";
import { useLive } from "../lib/requests.js";
import { may } from "../lib/rights.js";
import { Charts, Sparkline } from "../parts/charts.js";
import { DiagnosisNotice } from "../parts/diagnosis.js";
import { ActionButton, Opener } from "../parts/dialog.js";
import { PlaceJobNotice } from "../parts/job.js";
import { Figures, Heading, PlaceLink, Tabs } from "../parts/layout.js";
import { Badge, ProblemNotice } from "../parts/notices.js";
import { AttributeList } from "./attribute_list.js";
import { ConsumerList } from "./connections.js";
import { DeadLetterGroups } from "./dead_letters.js";
import { MessageList } from "./message_list.js";
import { SubscriptionList } from "./subscription_list.js";

/**
 * @param {DestinationRef} place
 * @returns {View[]} the breadcrumb links to its ancestors
 */
export function crumbsOf({ type, name, subscription }) {
	const all = html`<a href="#/destinations">${t("Destinations")}</a>`;
	return subscription
		? [
				all,
				html`<${PlaceLink} place=${{ type, name }} />`,
			]
		: [all];
}

/**
 * @param {{holder: DestinationStatus}} props
 * @returns {View}
 */
function Standing({ holder }) {
	const { depth, counts, rates, drain_ms: drainMs } = holder;
	const figures = [
		[
			t("Depth"),
			html`
				${count(depth)}${" "}
				<${Sparkline} values=${holder.trend} />
			`,
		],
		[t("Size"), size(holder.bytes)],
		[t("Oldest"), duration(holder.oldest_age_ms)],
		[t("In"), rate(rates.in)],
		[t("Out"), rate(rates.out)],
		[t("Drains in"), depth && drainMs === null ? t("Never") : duration(depth ? drainMs : null)],
		[t("Consumers"), count(holder.consumers)],
	];
	const states = Object.entries(counts);
	return html`
		<div class="card">
			<${Figures} items=${figures} bare />
			<footer class="row states">
				<div class="split" aria-hidden="true">
					${states.map(
						([state, n]) => html`<span class="state-${state}" style=${{ flexGrow: n }} />`,
					)}
				</div>
				${states.map(
					([state, n]) => html`<span class="key state-${state}">${label(state)} ${count(n)}</span>`,
				)}
			</footer>
		</div>
	`;
}

/**
 * @param {{place: DestinationRef, holder: DestinationStatus, query: Record<string, string>}} props
 * @returns {View}
 */
function Contents(props) {
	const { place, holder, query } = props;
	const isTopic = place.type === "topic" && !place.subscription;
	const holdsMessages = !isTopic && may("browse", place);
	/** @type {[string, string, Function, unknown][]} */
	const parts = [
		["subscriptions", t("Subscriptions"), SubscriptionList, isTopic],
		["messages", t("Messages"), MessageList, holdsMessages],
		[
			"dead-letters",
			t("Dead letters"),
			DeadLetterGroups,
			holdsMessages && (holder.dead_letters || query.tab === "dead-letters"),
		],
		["traffic", t("Traffic"), Charts, true],
		["consumers", t("Consumers"), ConsumerList, may("observe all")],
		["attributes", t("Attributes"), AttributeList, holder.attributes],
	];
	const tabs = parts.filter((part) => part[3]);
	const [current, , part] = tabs.find(([tab]) => tab === query.tab) ?? tabs[0];
	return html`
		<${Tabs} tabs=${tabs} current=${current} />
		<${part} ...${props} />
	`;
}

/**
 * @param {{place: DestinationRef, holder: DestinationStatus}} props
 * @returns {View}
 */
function PlaceButtons({ place, holder }) {
	const fullyPaused = place.subscription ? holder.pause : holder.pause?.state === "paused";
	const resumes =
		holder.pause && ![holder.diagnosis, holder.diagnosis.also].some((it) => it?.pause);
	return html`
		${!place.subscription &&
		html`
			<${Opener} dialog=${SendDialog} needs="send" place=${place}>${t("Send a message…")}<//>
			<${Opener} dialog=${ImportDialog} place=${place}>${t("Import…")}<//>
		`}
		<${Opener} dialog=${PauseDialog} place=${place} disabled=${Boolean(fullyPaused)}>
			${t("Pause…")}
		<//>
		${resumes && html`<${ActionButton} action=${actions.resume(place)}>${t("Resume")}<//>`}
		<${DeletePlace} place=${place} />
	`;
}

/**
 * @param {{place: DestinationRef, broker?: Broker, query: Record<string, string>}} props
 * @returns {View}
 */
export function PlacePage({ place, broker, query }) {
	/** @type {{data?: DestinationStatus, problem?: Error}} */
	const { data: holder, problem } = useLive(placePath(place), place);
	const title = visibleName(place.subscription ?? place.name);
	const crumbs = [...crumbsOf(place), label(place.subscription ? "subscription" : place.type)];
	if (!holder) {
		return html`
			<${Heading} title=${title} crumbs=${crumbs} />
			<${ProblemNotice} problem=${problem} />
		`;
	}

	return html`
		<${Heading}
			title=${title}
			crumbs=${crumbs}
			badge=${html`
				<${Badge} state=${holder.state} />
				${broker?.cluster &&
				holder.node &&
				html`<span class="badge">${t("Node {name}", { name: holder.node })}</span>`}
			`}
		>
			<${PlaceButtons} place=${place} holder=${holder} />
		<//>
		<${DiagnosisNotice} place=${place} holder=${holder} />
		<${PlaceJobNotice} running=${holder.job} named=${query.job} />
		${holder.selector &&
		html`
			<p class="quiet">
				${t("It keeps only {selector}", {
					selector: html`<code>${holder.selector}</code>`,
				})}
			</p>
		`}
		<${Standing} holder=${holder} />
		<${Contents} place=${place} holder=${holder} query=${query} />
	`;
}
