/** The Alerts page: whom each alert tells, about what, and what is firing. */

import { ActionButton, DialogButton } from "../components/dialog.js";
import { DestinationLink } from "../components/layout.js";
import { ListPage } from "../components/list_page.js";
import { EmptyState } from "../components/notices.js";
import { actionsColumn } from "../components/table.js";
import { SilenceAlertDialog, TestAlertDialog } from "../dialogs/alert.js";
import { CreateAlertDialog, EditAlertDialog } from "../dialogs/alert_form.js";
import { DeleteResourceButton } from "../dialogs/create.js";
import { alertActions } from "../lib/alert_actions.js";
import { brokerText } from "../lib/broker_text.js";
import { count, duration, time } from "../lib/format.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { visibleName } from "../lib/names.js";

const SHOWN_INCIDENTS = 5;

/** @type {Record<Alert["channel"], string>} */
const CHANNELS = { json: t("Webhook"), slack: "Slack", teams: "Teams", email: t("E-mail") };

/**
 * @param {Alert} alert
 * @returns {View}
 */
function nameOf({ name, channel, receiver, to, has_secret: isSigned }) {
	const addresses = [receiver, ...(to?.split(",") ?? [])].filter(Boolean);
	return html`
		<strong>${visibleName(name)}</strong>
		${" "}<span class="badge info">${CHANNELS[channel]}</span>
		${" "}${isSigned && html`<span class="badge info">${t("Signed")}</span>`}
		${addresses.map((address) => html`<div class="muted address">${address}</div>`)}
	`;
}

/**
 * @param {Alert} alert
 * @returns {View}
 */
function ruleOf({ subjects, pattern, causes, min_depth: depth, min_age_ms: age }) {
	const lines = [
		...[subjects, pattern, causes].map((list) => list && html`<code>${list}</code>`),
		depth && t("Depth of {n} or more", { n: count(depth) }),
		age && t("Oldest message of {time} or more", { time: duration(age) }),
	].filter(Boolean);
	if (!lines.length) return t("Whatever needs attention");
	return lines.map((line) => html`<div>${line}</div>`);
}

/**
 * @param {Incident} incident
 * @returns {View}
 */
function incidentOf({ kind, name, subscription, cause, text }) {
	if (!["queue", "topic", "subscription"].includes(kind)) {
		const isFinding = ["paused", "disk_low"].includes(cause);
		return html`<div>${isFinding ? `${label(kind)}: ${label(cause)}` : brokerText(text)}</div>`;
	}
	const destination = { type: kind === "queue" ? "queue" : "topic", name, subscription };
	return html`<div><${DestinationLink} destination=${destination} />: ${label(cause)}</div>`;
}

/**
 * @param {Alert} alert
 * @returns {View}
 */
function stateOf(alert) {
	const { firing, incidents, silenced_until: until, last_error: error, last_sent_at: at } = alert;
	const shown = incidents.slice(0, SHOWN_INCIDENTS);
	const badges = [
		firing ? [t("{n} firing", { n: count(firing) }), "warn"] : [t("Nothing firing"), "good"],
		...(error ? [[t("Cannot notify"), "bad"]] : []),
		...(until ? [[t("Silenced"), "info"]] : []),
	];
	const notes = [
		firing > shown.length && t("{n} more are firing.", { n: count(firing - shown.length) }),
		until && t("Silenced until {time}.", { time: time(until) }),
		at && t("Last sent at {time}.", { time: time(at) }),
	];
	return html`
		${badges.map(([words, tone]) => html`<span class="badge ${tone}">${words}</span>${" "}`)}
		${error && html`<p class="notice bad">${brokerText(error)}</p>`}
		${shown.map(incidentOf)}
		${notes.filter(Boolean).map((note) => html`<div class="muted">${note}</div>`)}
		${until &&
		html`<${ActionButton} action=${alertActions.unsilence(alert.name)}>${t("End silence")}<//>`}
	`;
}

/**
 * @param {Alert} alert
 * @returns {View}
 */
function buttonsOf(alert) {
	const { name } = alert;
	const resource = { type: "alert", name };
	return html`
		<${DialogButton} dialog=${SilenceAlertDialog} needs="manage all" name=${name}>
			${t("Silence…")}
		<//>
		<${DialogButton} dialog=${TestAlertDialog} needs="administer" name=${name}>${t("Test…")}<//>
		<${DialogButton} dialog=${EditAlertDialog} needs="administer" alert=${alert}>${t("Edit…")}<//>
		<${DeleteResourceButton}
			resource=${resource}
			warning=${t("Its receiver hears nothing more, not even that something is resolved.")}
		/>
	`;
}

/** @type {import("../components/table.js").Column<Alert>[]} */
const COLUMNS = [
	{ title: t("Name"), className: "wrap name", cell: nameOf },
	{ title: t("Tells about"), className: "wrap name", cell: ruleOf },
	{ title: t("State"), className: "wrap main", cell: stateOf },
	actionsColumn(buttonsOf),
];

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function AlertsPage({ query }) {
	const button = html`
		<${DialogButton} dialog=${CreateAlertDialog} needs="administer" className="primary">
			${t("New alert")}
		<//>
	`;
	return html`
		<${ListPage}
			title=${t("Alerts")}
			path="alerts"
			command="alert list"
			query=${query}
			button=${button}
			follows
			columns=${COLUMNS}
			keyOf=${(/** @type {Alert} */ it) => it.name}
		>
			<${EmptyState} title=${t("No alerts yet")}>
				${t("An alert tells a webhook, Slack, Teams or e-mail when something needs attention.")}
			<//>
		<//>
	`;
}
