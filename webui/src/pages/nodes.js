/** The Nodes page: the state and load of each node of a cluster. */

import { ActionButton, ConfirmDialog, DialogButton } from "../components/dialog.js";
import { ListPage } from "../components/list_page.js";
import { actionsColumn } from "../components/table.js";
import { actions } from "../lib/actions.js";
import { count, size, time } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { may } from "../lib/rights.js";

/** @type {Record<ClusterNode["state"], [string, string]>} */
const STATES = {
	serving: [t("Serving"), "good"],
	draining: [t("Draining"), "info"],
	drained: [t("Drained"), "warn"],
	unreachable: [t("Unreachable"), "bad"],
	down: [t("Down"), "bad"],
};

/**
 * @param {ClusterNode} node
 * @returns {View}
 */
function nameOf({ name, state, asked, console: url, messaging, messaging_tls: secure }) {
	const isLink = url && !asked && state !== "down";
	return html`
		<strong>${isLink ? html`<a href="${url}/#/nodes">${name}</a>` : name}</strong>
		${" "}${asked && html`<span class="muted">${t("(this one)")}</span>`}
		<div class="muted">${secure ?? messaging}</div>
	`;
}

/**
 * @param {ClusterNode} node
 * @returns {View}
 */
function stateOf({ state, version, started_at: startedAt }) {
	const [words, tone] = STATES[state];
	return html`
		<span class="badge ${tone}">${words}</span>
		<div class="muted">
			${t("Version {version}, started {time}", { version, time: time(startedAt) })}
		</div>
	`;
}

/**
 * @param {ClusterNode} node
 * @returns {View}
 */
function buttonsOf({ name, state }) {
	if (!may("administer") || state === "unreachable") return null;
	if (state === "draining" || state === "drained") {
		return html`<${ActionButton} action=${actions.onNode(name, "resume")}>${t("Resume")}<//>`;
	}
	const [verb, submitLabel, warning] =
		state === "down"
			? ["forget", t("Forget"), t("Clients are no longer told of it. It may still join again.")]
			: [
					"drain",
					t("Drain"),
					t(
						"The other nodes take its destinations, and its clients have to connect to them. No message is lost.",
					),
				];
	return html`
		<${DialogButton}
			dialog=${ConfirmDialog}
			title=${t("Node {name}", { name })}
			...${{ submitLabel, warning }}
			action=${actions.onNode(name, verb)}
		>
			${`${submitLabel}…`}
		<//>
	`;
}

/**
 * @param {string} title
 * @param {(node: ClusterNode) => number | null | undefined} valueOf
 * @param {(value: number) => string} format
 * @returns {import("../components/table.js").Column<ClusterNode>}
 */
function numberColumn(title, valueOf, format = count) {
	const cell = (/** @type {ClusterNode} */ node) => {
		const value = valueOf(node);
		return typeof value === "number" ? format(value) : "–";
	};
	return { title, className: "number", cell };
}

/** @type {import("../components/table.js").Column<ClusterNode>[]} */
const COLUMNS = [
	{ title: t("Name"), cell: nameOf },
	{ title: t("State"), className: "wrap main", cell: stateOf },
	numberColumn(t("Destinations"), ({ queues, topics }) =>
		queues === null ? null : queues + (topics ?? 0),
	),
	numberColumn(t("Messages"), (it) => it.depth),
	numberColumn(t("Connections"), (it) => it.connections),
	numberColumn(t("Memory"), (it) => it.memory?.used_bytes, size),
];

/**
 * @param {{broker?: Broker, query: Record<string, string>}} props
 * @returns {View}
 */
export function NodesPage({ broker, query }) {
	const alone = html`
		<p class="notice">
			${t(
				"This broker runs alone. A cluster needs a PostgreSQL store and the setting cluster.listen.",
			)}
		</p>
	`;
	return html`
		<${ListPage}
			title=${t("Nodes")}
			path="nodes"
			command="node list"
			query=${query}
			follows
			notice=${broker?.cluster === false && alone}
			columns=${broker?.cluster ? [...COLUMNS, actionsColumn(buttonsOf)] : COLUMNS}
			keyOf=${(/** @type {ClusterNode} */ it) => it.name}
		/>
	`;
}
