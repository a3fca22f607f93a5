/** The Bridges page: the state and progress of each bridge to another broker. */

import { EditWarnings } from "../components/bridge_warnings.js";
import { ActionButton, DialogButton } from "../components/dialog.js";
import { DestinationLink } from "../components/layout.js";
import { ListPage } from "../components/list_page.js";
import { EmptyState } from "../components/notices.js";
import { actionsColumn } from "../components/table.js";
import { AttributeDialog } from "../dialogs/attribute.js";
import { CreateBridgeDialog, TestBridgeDialog } from "../dialogs/bridge.js";
import { DeleteBridgeDialog } from "../dialogs/delete_bridge.js";
import { actions } from "../lib/actions.js";
import { brokerText } from "../lib/broker_text.js";
import { count, duration, time } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { visibleName } from "../lib/names.js";

/** @type {Record<Bridge["state"], [string, string]>} */
const STATES = {
	connecting: [t("Connecting"), "info"],
	running: [t("Connected"), "good"],
	waiting: [t("Target full or paused"), "warn"],
	retrying: [t("Trying again"), "bad"],
	paused: [t("Paused"), "warn"],
};

/**
 * @param {Bridge} bridge
 * @returns {View}
 */
function directionOf({ direction, local, local_type: type, remote, url, selector }) {
	const here = html`<${DestinationLink} destination=${{ type, name: local }} />`;
	const there = html`<code>${remote}</code>`;
	const [from, to] = direction === "pull" ? [there, here] : [here, there];
	return html`
		${t("From {from} to {to}", { from, to })}
		<div class="muted">${url}</div>
		${selector && html`<code>${selector}</code>`}
	`;
}

/**
 * @param {Bridge} bridge
 * @returns {View}
 */
function stateOf({ state, last_error: error, last_error_at: at }) {
	const [words, tone] = STATES[state];
	return html`
		<span class="badge ${tone}">${words}</span>
		<div class="muted">
			${error &&
			at &&
			t("Last error, at {time}: {error}", { time: time(at), error: brokerText(error) })}
		</div>
	`;
}

/**
 * @param {Bridge} bridge
 * @returns {View}
 */
function progressOf({ totals, lag_ms: lag, waiting }) {
	const { carried, dead_lettered: dead, unrouted, repeats, loops } = totals;
	const deadLetters = t("{n} dead-lettered", { n: count(dead) });
	/** @type {[number | null, View][]} */
	const lines = [
		[waiting, t("{n} waiting", { n: count(waiting ?? 0) })],
		[lag, t("Lag {time}", { time: duration(lag) })],
		[dead, html`<a href="#/dead-letters">${deadLetters}</a>`],
		[unrouted, t("{n} taken by no subscription", { n: count(unrouted) })],
		[repeats, t("{n} dropped as repeats", { n: count(repeats) })],
		[loops, t("{n} stopped in a loop", { n: count(loops) })],
	];
	return html`
		${t("{n} carried", { n: count(carried) })}
		${lines.filter(([amount]) => amount).map(([, line]) => html`<div class="muted">${line}</div>`)}
	`;
}

/**
 * @param {Bridge} bridge
 * @returns {View}
 */
function buttonsOf(bridge) {
	const { name } = bridge;
	const resource = { type: "bridge", name };
	const paused = bridge.state === "paused";
	const warn = (/** @type {import("../lib/attributes.js").Edits} */ edits) =>
		html`<${EditWarnings} bridge=${bridge} edits=${edits} />`;
	return html`
		<${ActionButton} action=${actions.onBridge(name, paused ? "resume" : "pause")}>
			${paused ? t("Resume") : t("Pause")}
		<//>
		<${DialogButton} dialog=${TestBridgeDialog} needs="administer" name=${name}>${t("Test…")}<//>
		<${DialogButton} dialog=${AttributeDialog} needs="administer" resource=${resource} warn=${warn}>
			${t("Edit…")}
		<//>
		<${DialogButton} dialog=${DeleteBridgeDialog} needs="administer" name=${name}>
			${t("Delete…")}
		<//>
	`;
}

/** @type {import("../components/table.js").Column<Bridge>[]} */
const COLUMNS = [
	{
		title: t("Name"),
		className: "wrap name",
		cell: (it) => html`<strong>${visibleName(it.name)}</strong>`,
	},
	{ title: t("Way"), className: "wrap name", cell: directionOf },
	{ title: t("State"), className: "wrap main", cell: stateOf },
	{ title: t("Progress"), cell: progressOf },
	{ ...actionsColumn(buttonsOf), className: "actions wrap-buttons" },
];

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function BridgesPage({ query }) {
	const button = html`
		<${DialogButton} dialog=${CreateBridgeDialog} needs="administer" className="primary">
			${t("New bridge")}
		<//>
	`;
	return html`
		<${ListPage}
			title=${t("Bridges")}
			path="bridges"
			command="bridge list"
			query=${query}
			button=${button}
			follows
			columns=${COLUMNS}
			keyOf=${(/** @type {Bridge} */ it) => it.name}
		>
			<${EmptyState} title=${t("No bridges yet")}>
				${t("A bridge carries messages from or to another broker, over AMQP 1.0 or STOMP.")}
			<//>
		<//>
	`;
}
