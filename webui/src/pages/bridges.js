/** Bridges to other brokers. */

import { AttributeDialog } from "../dialogs/attribute.js";
import { CreateBridgeDialog, TestBridgeDialog } from "../dialogs/bridge.js";
import { DeleteOwner } from "../dialogs/create.js";
import { actions } from "../lib/actions.js";
import { count, duration, time } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { ActionButton, Opener } from "../parts/dialog.js";
import { PlaceLink } from "../parts/layout.js";
import { ListPage } from "../parts/list_page.js";
import { Empty } from "../parts/notices.js";
import { actionsColumn } from "../parts/table.js";

/** @type {Record<Bridge["state"], [string, string]>} */
const STATES = {
	connecting: [t("Connecting"), "info"],
	running: [t("Connected"), "good"],
	waiting: [t("Waiting for room"), "warn"],
	retrying: [t("Trying again"), "bad"],
	paused: [t("Paused"), "warn"],
};

/**
 * @param {Bridge} bridge
 * @returns {View}
 */
function wayOf({ direction, local, local_type: type, remote, url, selector }) {
	const here = html`<${PlaceLink} place=${{ type, name: local }} />`;
	const there = html`<code>${remote}</code>`;
	const [from, to] = direction === "pull" ? [there, here] : [here, there];
	return html`
		${t("From {from} to {to}", { from, to })}
		<div class="quiet">${url}</div>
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
		<div class="quiet">
			${error && t("Last error, at {time}: {error}", { time: time(at), error })}
		</div>
	`;
}

/**
 * @param {Bridge} bridge
 * @returns {View}
 */
function progressOf({ totals, lag_ms: lag, waiting }) {
	return html`
		${t("{n} carried", { n: count(totals.carried) })}
		<div class="quiet">${waiting ? t("{n} waiting", { n: count(waiting) }) : ""}</div>
		<div class="quiet">${lag === null ? "" : t("Lag {time}", { time: duration(lag) })}</div>
	`;
}

/**
 * @param {Bridge} bridge
 * @returns {View}
 */
function buttonsOf(bridge) {
	const { name } = bridge;
	const owner = { type: "bridge", name };
	const paused = bridge.state === "paused";
	return html`
		<${ActionButton} action=${actions.onBridge(name, paused ? "resume" : "pause")}>
			${paused ? t("Resume") : t("Pause")}
		<//>
		<${Opener} dialog=${TestBridgeDialog} needs="administer" name=${name}>${t("Test…")}<//>
		<${Opener} dialog=${AttributeDialog} needs="administer" owner=${owner} values=${bridge}>
			${t("Set an attribute…")}
		<//>
		<${DeleteOwner}
			owner=${owner}
			warning=${t("Messages that it has not carried stay at their source.")}
		/>
	`;
}

/** @type {import("../parts/table.js").Column<Bridge>[]} */
const COLUMNS = [
	{ title: t("Name"), style: "wraps name", cell: (it) => html`<strong>${it.name}</strong>` },
	{ title: t("Way"), style: "wraps name", cell: wayOf },
	{ title: t("State"), style: "wraps most", cell: stateOf },
	{ title: t("Progress"), cell: progressOf },
	{ ...actionsColumn(buttonsOf), style: "actions many" },
];

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function BridgesPage({ query }) {
	const button = html`
		<${Opener} dialog=${CreateBridgeDialog} needs="administer" style="primary">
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
			style="cards"
			keyOf=${(/** @type {Bridge} */ it) => it.name}
		>
			<${Empty} title=${t("No bridges yet")}>
				${t("A bridge carries messages from or to another broker, over AMQP 1.0 or STOMP.")}
			<//>
		<//>
	`;
}
