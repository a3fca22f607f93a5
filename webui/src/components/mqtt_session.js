/** The parts of an MQTT session, for the list of sessions and for the page of its backlog. */

import { queryString } from "../lib/api.js";
import { count, duration, size, time } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { Ago, Card, KeyValues } from "./layout.js";

/**
 * @param {{connected: boolean}} props
 * @returns {View}
 */
export function PresenceBadge({ connected }) {
	return connected
		? html`<span class="badge good">${t("Connected")}</span>`
		: html`<span class="badge">${t("Away")}</span>`;
}

/**
 * @param {MqttSession} session
 * @returns {View}
 */
export function presenceOf({ connected, connected_at: connectedAt, left_at: leftAt }) {
	const since = connected ? connectedAt : leftAt;
	return html`
		<${PresenceBadge} connected=${connected} />
		${" "}${since && html`<span class="muted"><${Ago} at=${since} /></span>`}
	`;
}

/**
 * @param {MqttSession} session
 * @returns {string}
 */
export function endOf(session) {
	const { connected, backlog, lasting, expiry_ms: expiryMs, expires_at: expiresAt } = session;
	if (!connected && !backlog) return t("Ended, and only its will remains");
	if (!lasting) return t("Ends with its connection");
	if (expiresAt) return t("Ends at {time}", { time: time(expiresAt) });
	if (!expiryMs) return t("Never ends");
	return t("Ends {period} after it leaves", { period: duration(expiryMs) });
}

/**
 * @param {MqttFilter} filter
 * @returns {View}
 */
function filterLine({ filter, pattern, qos, subscription_id: id, ...flags }) {
	const options = [
		`QoS\u00a0${qos}`,
		flags.no_local && t("not its own messages"),
		flags.retain_as_published && t("keeps the retain flag"),
		id && t("identifier {id}", { id }),
	];
	return html`
		<div>
			<code title=${pattern}>${filter}</code>${" "}
			<span class="muted">${options.filter(Boolean).join(t(", "))}</span>
		</div>
	`;
}

/**
 * @param {MqttSession} session
 * @param {number} [limit]
 * @returns {View}
 */
export function filtersOf({ filters, filter_count: total }, limit) {
	const shown = filters.slice(0, limit);
	const more = total - shown.length;
	if (!total) return "–";
	return html`${shown.map(filterLine)}${more > 0 && t("and {n} more", { n: count(more) })}`;
}

/**
 * @param {MqttSession} session
 * @returns {View}
 */
export function willOf({ will }) {
	if (!will) return "–";
	const details = [
		`QoS\u00a0${will.qos}`,
		size(will.body_bytes),
		will.retain && t("to be retained"),
		will.due_at
			? t("due at {time}", { time: time(will.due_at) })
			: will.delay_ms && t("delayed by {period}", { period: duration(will.delay_ms) }),
	];
	return html`
		<code title=${will.topic}>${will.mqtt_topic}</code>
		<div class="muted">${details.filter(Boolean).join(t(", "))}</div>
	`;
}

/**
 * @param {{destination: DestinationRef}} props the session's backlog
 * @returns {View}
 */
export function MqttSessionCard({ destination }) {
	/** @type {import("../lib/hooks.js").Live<Page<MqttSession>>} */
	const { data } = useLive(
		`mqtt/sessions${queryString({ client_id: destination.subscription })}`,
		destination,
	);
	const session = data?.items[0];
	if (!session) return null;
	const items = [
		[t("State"), presenceOf(session)],
		[t("User"), session.user],
		[t("Address"), session.peer],
		[t("Lifetime"), endOf(session)],
		[t("Filters"), filtersOf(session)],
		[t("Will"), willOf(session)],
	];
	return html`<${Card} title=${t("MQTT session")}><${KeyValues} items=${items} /><//>`;
}
