/** The Schedules page: messages that recur, or that are routed only when they are due. */

import { ConfirmDialog, DialogButton } from "../components/dialog.js";
import { DestinationLink } from "../components/layout.js";
import { ListPage } from "../components/list_page.js";
import { Badge, EmptyState } from "../components/notices.js";
import { actionsColumn } from "../components/table.js";
import { count, time } from "../lib/format.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";

const SECOND_MS = 1000;
const MINUTE_MS = 60 * SECOND_MS;
const HOUR_MS = 60 * MINUTE_MS;

/**
 * @param {string} id
 * @returns {Action}
 */
function cancelAction(id) {
	return { method: "DELETE", path: `schedules/${id}`, command: "schedule cancel", operands: [id] };
}

/**
 * @param {number} ms
 * @returns {string} in the largest unit that needs no rounding
 */
function exactDuration(ms) {
	if (ms % HOUR_MS === 0) return t("{n} h", { n: count(ms / HOUR_MS) });
	if (ms % MINUTE_MS === 0) return t("{n} min", { n: count(ms / MINUTE_MS) });
	if (ms % SECOND_MS === 0) return t("{n} s", { n: count(ms / SECOND_MS) });
	return t("{n} ms", { n: count(ms) });
}

/**
 * @param {Schedule} schedule
 * @returns {View}
 */
function timing({ cron, period_ms: periodMs }) {
	const period = periodMs && t("Every {period}", { period: exactDuration(periodMs) });
	return cron ? html`<code>${cron}</code> ${period && html`<div>${period}</div>`}` : period || "–";
}

/**
 * @param {Schedule} schedule
 * @returns {string}
 */
function repeatsText({ cron, repeats }) {
	if (repeats === null) return t("Without end");
	return cron ? t("{n} after each tick", { n: count(repeats) }) : count(repeats);
}

/**
 * A schedule is `ready` only while it is overdue, as when the queue of schedules is paused.
 * @param {Schedule} schedule
 * @returns {View}
 */
function stateOf({ state }) {
	if (state === "ready") return html`<span class="badge info">${t("Overdue")}</span>`;
	if (state !== "retrying") return html`<${Badge} state=${state} />`;
	return html`
		<${Badge} state="schedule_blocked" tone="warn" />
		<div class="muted">${t("Its destination is paused or full.")}</div>
	`;
}

/** @type {import("../components/table.js").Column<Schedule>[]} */
const COLUMNS = [
	{ title: t("Id"), className: "muted", cell: (it) => it.id },
	{
		title: t("Destination"),
		className: "wrap name",
		cell: ({ destination, sender }) => html`
			${destination.name.includes(",")
				? destination.name
				: html`<${DestinationLink} destination=${destination} />`}
			<div class="muted">${label(destination.type)}</div>
			${sender && html`<div class="muted">${t("Sender")}: ${sender}</div>`}
		`,
	},
	{ title: t("Next time"), cell: (it) => time(it.next_at) },
	{ title: t("Recurs"), className: "wrap name", cell: timing },
	{ title: t("Repeats left"), className: "number", cell: repeatsText },
	{ title: t("State"), className: "wrap", cell: stateOf },
	actionsColumn(
		({ id, destination }) => html`
			<${DialogButton}
				dialog=${ConfirmDialog}
				resource=${destination}
				title=${t("Cancel schedule {id}", { id })}
				submitLabel=${t("Cancel the schedule")}
				action=${cancelAction(id)}
				warning=${t("It will send no more messages to {name}. Those that it has sent stay.", {
					name: destination.name,
				})}
			>
				${t("Cancel…")}
			<//>
		`,
	),
];

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function SchedulesPage({ query }) {
	return html`
		<${ListPage}
			title=${t("Schedules")}
			path="schedules"
			command="schedule list"
			query=${query}
			follows
			columns=${COLUMNS}
			notice=${html`
				<p class="muted">
					${t("A message that is only delayed waits in its own queue, and is not listed.")}
				</p>
			`}
		>
			<${EmptyState} title=${t("No schedules")}>
				${t("Applications make them, by repeating a message or delaying one for a topic.")}
			<//>
		<//>
	`;
}
