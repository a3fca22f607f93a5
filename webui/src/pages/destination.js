/** The page of a queue, a topic or a subscription: its status, its buttons and its tabs. */

import { Charts, Sparkline } from "../components/charts.js";
import { DeletionNotice } from "../components/deletion_notice.js";
import { DiagnosisNotice } from "../components/diagnosis.js";
import { ActionButton, DialogButton } from "../components/dialog.js";
import { DestinationJobNotice } from "../components/job.js";
import { DestinationLink, Heading, Stats, Tabs } from "../components/layout.js";
import { MqttSessionCard } from "../components/mqtt_session.js";
import { Badge, ProblemNotice } from "../components/notices.js";
import { DeleteDestinationButton } from "../dialogs/delete_destination.js";
import { ImportDialog } from "../dialogs/import.js";
import { PauseDialog } from "../dialogs/pause.js";
import { SendDialog } from "../dialogs/send.js";
import { actions } from "../lib/actions.js";
import { destinationPath } from "../lib/api.js";
import { isDurable } from "../lib/durability.js";
import { count, duration, rate, size } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { isBacklog, isOfMqttSession, isRetainedQueue } from "../lib/mqtt.js";
import { visibleName } from "../lib/names.js";
import { may } from "../lib/rights.js";
import { AttributeList } from "./attribute_list.js";
import { ConsumerList } from "./connections.js";
import { DeadLetterGroups } from "./dead_letters.js";
import { DepartureList } from "./departures.js";
import { MessageList } from "./message_list.js";
import { RetainedList } from "./retained.js";
import { SubscriptionList } from "./subscription_list.js";

/**
 * @param {DestinationRef} destination
 * @returns {View[]} the breadcrumb links to its ancestors
 */
export function breadcrumbsOf({ type, name, subscription }) {
	if (isOfMqttSession({ type, name })) return [html`<a href="#/mqtt">MQTT</a>`];
	const all = html`<a href="#/destinations">${t("Destinations")}</a>`;
	return subscription
		? [
				all,
				html`<${DestinationLink} destination=${{ type, name }} />`,
			]
		: [all];
}

/**
 * @param {{status: DestinationStatus}} props
 * @returns {View}
 */
function Statistics({ status }) {
	const { depth, counts, rates, drain_ms: drainMs } = status;
	const stats = [
		[
			t("Depth"),
			html`
				${count(depth)}${" "}
				<${Sparkline} values=${status.trend} />
			`,
		],
		[t("Size"), size(status.bytes)],
		[t("Oldest"), duration(status.oldest_age_ms)],
		[t("In"), rate(rates.in)],
		[t("Out"), rate(rates.out)],
		[t("Drains in"), depth && drainMs === null ? t("Never") : duration(depth ? drainMs : null)],
		[t("Consumers"), count(status.consumers)],
	];
	const states = Object.entries(counts);
	return html`
		<div class="card">
			<${Stats} items=${stats} bare />
			<footer class="row state-legend">
				<div class="state-bar" aria-hidden="true">
					${states.map(
						([state, n]) => html`<span class="state-${state}" style=${{ flexGrow: n }} />`,
					)}
				</div>
				${states.map(
					([state, n]) =>
						html`<span class="legend state-${state}">${label(state)} ${count(n)}</span>`,
				)}
			</footer>
		</div>
	`;
}

/**
 * @param {{destination: DestinationRef, status: DestinationStatus, query: Record<string, string>}}
 *     props
 * @returns {View}
 */
function TabbedContent(props) {
	const { destination, status, query } = props;
	const isTopic = destination.type === "topic" && !destination.subscription;
	const holdsMessages = !isTopic && may("browse", destination);
	const isConsumed = !isRetainedQueue(destination);
	/** @type {[string, string, Function, unknown][]} */
	const allTabs = [
		["subscriptions", t("Subscriptions"), SubscriptionList, isTopic],
		["messages", t("Messages"), MessageList, holdsMessages],
		[
			"dead-letters",
			t("Dead letters"),
			DeadLetterGroups,
			holdsMessages && (status.dead_letters || query.tab === "dead-letters"),
		],
		["departures", t("Departures"), DepartureList, holdsMessages],
		["retained", t("Retained"), RetainedList, holdsMessages && isConsumed && isDurable(status)],
		["traffic", t("Traffic"), Charts, true],
		["consumers", t("Consumers"), ConsumerList, isConsumed && may("observe all")],
		["attributes", t("Attributes"), AttributeList, status.attributes],
	];
	const tabs = allTabs.filter(([, , , isShown]) => isShown);
	const [current, , content] = tabs.find(([tab]) => tab === query.tab) ?? tabs[0];
	return html`
		<${Tabs} tabs=${tabs} current=${current} />
		<${content} ...${props} />
	`;
}

/**
 * @param {{destination: DestinationRef, status: DestinationStatus}} props
 * @returns {View}
 */
function DestinationButtons({ destination, status }) {
	const fullyPaused = destination.subscription ? status.pause : status.pause?.state === "paused";
	const resumes =
		status.pause && ![status.diagnosis, status.diagnosis.also].some((it) => it?.pause);
	const takesSends =
		!destination.subscription && !isRetainedQueue(destination) && !isOfMqttSession(destination);
	return html`
		${takesSends &&
		html`
			<${DialogButton} dialog=${SendDialog} needs="send" destination=${destination}>
				${t("Send a message…")}
			<//>
			<${DialogButton} dialog=${ImportDialog} destination=${destination}>${t("Import…")}<//>
		`}
		<${DialogButton}
			dialog=${PauseDialog}
			destination=${destination}
			disabled=${Boolean(fullyPaused)}
		>
			${t("Pause…")}
		<//>
		${resumes && html`<${ActionButton} action=${actions.resume(destination)}>${t("Resume")}<//>`}
		<${DeleteDestinationButton} destination=${destination} />
	`;
}

/**
 * @param {{destination: DestinationRef, broker?: Broker, query: Record<string, string>}} props
 * @returns {View}
 */
export function DestinationPage({ destination, broker, query }) {
	/** @type {{data?: DestinationStatus, problem?: Error}} */
	const { data: status, problem } = useLive(destinationPath(destination), destination);
	const title = visibleName(destination.subscription ?? destination.name);
	const kind = label(destination.subscription ? "subscription" : destination.type);
	const breadcrumbs = [...breadcrumbsOf(destination), kind];
	if (!status) {
		return html`
			<${Heading} title=${title} breadcrumbs=${breadcrumbs} />
			<${ProblemNotice} problem=${problem} />
		`;
	}

	return html`
		<${Heading}
			title=${title}
			breadcrumbs=${breadcrumbs}
			badge=${html`
				<${Badge} state=${status.state} />
				${broker?.cluster &&
				status.node &&
				html`<span class="badge">${t("Node {name}", { name: status.node })}</span>`}
			`}
		>
			<${DestinationButtons} destination=${destination} status=${status} />
		<//>
		<${DiagnosisNotice} destination=${destination} status=${status} />
		<${DeletionNotice} query=${query} />
		<${DestinationJobNotice} running=${status.job} inUrl=${query.job} />
		${status.selector &&
		html`
			<p class="muted">
				${t("It keeps only {selector}", {
					selector: html`<code>${status.selector}</code>`,
				})}
			</p>
		`}
		${isBacklog(destination) && html`<${MqttSessionCard} destination=${destination} />`}
		<${Statistics} status=${status} />
		<${TabbedContent} destination=${destination} status=${status} query=${query} />
	`;
}
