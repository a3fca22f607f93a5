/** The Jobs page: bulk operations, newest first. */

import { CsvButton } from "../dialogs/downloads.js";
import { actions } from "../lib/actions.js";
import { queryString } from "../lib/api.js";
import { brokerText } from "../lib/broker_text.js";
import { age, count, time } from "../lib/format.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { useLive } from "../lib/requests.js";
import { JobButtons, JobProgress, skippedText } from "../parts/job.js";
import { Heading, PlaceLink } from "../parts/layout.js";
import { Badge, Empty } from "../parts/notices.js";
import { actionsColumn, Table } from "../parts/table.js";

/**
 * @param {Job} job
 * @returns {View}
 */
function routeOf({ from, to, priority }) {
	const end = to
		? html`<${PlaceLink} place=${to} />`
		: priority !== undefined && `${t("Priority")} ${priority}`;
	return [
		html`<${PlaceLink} place=${from} />`,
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
		<div class="quiet">${brokerText(job.failure) || skippedText(job)}</div>
	`;
}

/** @type {import("../parts/table.js").Column<Job>[]} */
const COLUMNS = [
	{ title: t("Id"), style: "quiet", cell: (job) => job.id },
	{ title: t("Action"), cell: (job) => label(job.action) },
	{ title: t("Where"), style: "wraps name", cell: routeOf },
	{
		title: t("State"),
		cell: ({ state }) => html`
			<${Badge} state=${state} tone=${state === "running" ? "info" : undefined} />
		`,
	},
	{ title: t("Done"), style: "wraps name", cell: doneOf },
	{
		title: t("User"),
		style: "wraps name",
		cell: (job) => html`
			${job.by}
			<div class="quiet">${job.reason}</div>
		`,
	},
	{
		title: t("Started"),
		style: "quiet",
		cell: (job) => html`
			<span title=${time(job.started_at)}>${t("{age} ago", { age: age(job.started_at) })}</span>
		`,
	},
	actionsColumn(
		(job) => html`<${JobButtons} job=${job} />`,
	),
];

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function JobsPage({ query }) {
	const live = useLive(`jobs${queryString({ cursor: query.cursor })}`);
	return html`
		<${Heading} title=${t("Jobs")}><${CsvButton} action=${actions.csv("jobs", "job list")} /><//>
		<section class="card">
			<${Table} live=${live} columns=${COLUMNS} query=${query}>
				<${Empty} title=${t("No jobs yet")}>
					${t("Moves, copies, retries, new priorities and deletions show here.")}
				<//>
			<//>
		</section>
	`;
}
