/** The Jobs page: bulk operations, newest first. */

import { JobButtons, JobNotice, JobProgress, skippedText } from "../components/job.js";
import { Ago, DestinationLink } from "../components/layout.js";
import { ListPage } from "../components/list_page.js";
import { Badge, EmptyState } from "../components/notices.js";
import { actionsColumn } from "../components/table.js";
import { brokerText } from "../lib/broker_text.js";
import { count, time } from "../lib/format.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { useUndoCheck } from "../lib/undo.js";

/**
 * @param {Job} job
 * @returns {View}
 */
function routeOf({ from, to, priority }) {
	const end = to
		? html`<${DestinationLink} destination=${to} />`
		: priority !== undefined && `${t("Priority")} ${priority}`;
	return [
		html`<${DestinationLink} destination=${from} />`,
		end && " → ",
		end,
	];
}

/**
 * @param {Job} job
 * @returns {View}
 */
function doneOf(job) {
	if (job.counting) return t("Counting…");
	return html`
		${t("{done} of {all}", { done: count(job.done), all: count(job.matched) })}
		<${JobProgress} job=${job} />
		<div class="muted">${brokerText(job.failure) || skippedText(job)}</div>
	`;
}

/**
 * @param {Job} job
 * @returns {View}
 */
function descriptionOf(job) {
	const values = { id: job.id, where: routeOf(job), user: job.by, time: time(job.started_at) };
	const reason = job.reason && t("Reason: {reason}", { reason: job.reason });
	return [t("Job {id} on {where}, started by {user} at {time}.", values), " ", reason];
}

/** @type {import("../components/table.js").Column<Job>[]} */
const COLUMNS = [
	{ title: t("Id"), className: "muted", cell: (job) => job.id },
	{ title: t("Action"), cell: (job) => label(job.action) },
	{ title: t("Where"), className: "wrap name", cell: routeOf },
	{
		title: t("State"),
		cell: ({ state }) => html`
			<${Badge} state=${state} tone=${state === "running" ? "info" : undefined} />
		`,
	},
	{ title: t("Done"), className: "wrap name", cell: doneOf },
	{
		title: t("User"),
		className: "wrap name",
		cell: (job) => html`
			${job.by}
			<div class="muted">${job.reason}</div>
		`,
	},
	{ title: t("Started"), className: "muted", cell: (job) => html`<${Ago} at=${job.started_at} />` },
];

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function JobsPage({ query }) {
	const { job } = query;
	const canUndo = useUndoCheck(["purge", "reprioritize"]);
	const buttons = actionsColumn(
		(/** @type {Job} */ it) => html`<${JobButtons} job=${it} isUndoable=${canUndo(it)} />`,
	);
	return html`
		<${ListPage}
			title=${t("Jobs")}
			path="jobs"
			command="job list"
			query=${query}
			columns=${[...COLUMNS, buttons]}
			notice=${job && html`<${JobNotice} key=${job} id=${job} describe=${descriptionOf} />`}
		>
			<${EmptyState} title=${t("No jobs yet")}>
				${t("Moves, copies, retries, new priorities, deletions, restores and replays show here.")}
			<//>
		<//>
	`;
}
