/** Bulk operations, newest first. */

import { queryString } from "../lib/api.js";
import { count, label, time } from "../lib/format.js";
import { html } from "../lib/html.js";
import { useLive } from "../lib/requests.js";
import { CancelButton, skippedText } from "../parts/job.js";
import { Heading, PlaceLink } from "../parts/layout.js";
import { Badge, Empty } from "../parts/notices.js";
import { Table } from "../parts/table.js";

/**
 * @param {Job} job
 * @returns {View}
 */
function routeOf({ from, to, priority }) {
	return html`<${PlaceLink} place=${from} />${to && html` → <${PlaceLink} place=${to} />`}
		${priority !== undefined && ` to priority ${priority}`}`;
}

/** @type {import("../parts/table.js").Column<Job>[]} */
const COLUMNS = [
	{ title: "Id", style: "quiet", cell: (job) => job.id },
	{ title: "Action", cell: (job) => label(job.action) },
	{ title: "Where", style: "wraps", cell: routeOf },
	{
		title: "State",
		cell: (job) =>
			job.state === "running"
				? html`<${Badge} state="running" tone="info" /> <${CancelButton} job=${job} />`
				: html`<${Badge} state=${job.state} />`,
	},
	{ title: "Done", style: "number", cell: (job) => `${count(job.done)} of ${count(job.matched)}` },
	{ title: "Skipped", style: "wraps", cell: (job) => job.failure ?? (skippedText(job) || "–") },
	{ title: "By", cell: (job) => job.by },
	{ title: "Started", style: "quiet", cell: (job) => time(job.started_at) },
];

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function JobsPage({ query }) {
	const live = useLive(`jobs${queryString({ cursor: query.cursor })}`);
	return html`<${Heading} title="Jobs" />
		<section class="card">
			<${Table}
				live=${live}
				columns=${COLUMNS}
				keyOf=${(/** @type {Job} */ job) => job.id}
				query=${query}
			>
				<${Empty} title="No jobs yet">Moves, retries, new priorities and deletions show here.<//>
			<//>
		</section>`;
}
