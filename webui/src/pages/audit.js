/** Who did what, newest first. */

import { CsvButton } from "../dialogs/downloads.js";
import { actions } from "../lib/actions.js";
import { queryString, withQuery } from "../lib/api.js";
import { time } from "../lib/format.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { useLive } from "../lib/requests.js";
import { optionsOf, Period, Picker, Search } from "../parts/fields.js";
import { Heading } from "../parts/layout.js";
import { Empty } from "../parts/notices.js";
import { Table } from "../parts/table.js";

const ACTIONS = `create configure delete pause resume move copy retry reprioritize deliver purge
	finish cancel send edit export import apply close commit rollback forget stop
	login login_failed`.split(/\s+/);

/** @type {import("../parts/table.js").Column<Deed>[]} */
const COLUMNS = [
	{ title: t("Time"), style: "quiet", cell: (deed) => (deed.at ? time(deed.at) : "–") },
	{
		title: t("User"),
		cell: (deed) => html`
			${deed.user}
			${deed.token && html`<div class="quiet">${t("Token")} ${deed.token}</div>`}
			<div class="quiet">${deed.from}</div>
		`,
	},
	{
		title: t("Action"),
		style: "wraps name",
		cell: (deed) => html`
			<strong>${label(deed.action)}</strong>
			<div class="quiet">${label(deed.kind)} ${deed.subject}</div>
		`,
	},
	{
		title: t("Detail"),
		style: "wraps most",
		cell: (deed) => html`<span lang="en">${deed.detail}</span>`,
	},
	{ title: t("Reason"), style: "wraps name", cell: (deed) => deed.reason ?? "–" },
];

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function AuditPage({ query }) {
	const { q, action, before, after, cursor } = query;
	const path = `audit${queryString({ q, action, before, after })}`;
	const live = useLive(withQuery(path, { cursor }));
	const csv = actions.csv(withQuery(path, { limit: 1000 }), "audit list", {
		options: { search: q, action, before, after },
	});
	return html`
		<${Heading} title=${t("Audit trail")}><${CsvButton} action=${csv} /><//>
		<section class="card">
			<header class="row">
				<${Search} label=${t("Search by user, name or reason")} name="q" query=${query} />
				<${Picker}
					label=${t("Action")}
					name="action"
					query=${query}
					options=${[["", t("Any action")], ...optionsOf(ACTIONS)]}
				/>
				<${Period} query=${query} />
			</header>
			<${Table} live=${live} columns=${COLUMNS} query=${query}>
				<${Empty} title=${t("Nothing matches")}>
					${t("Each change shows here, with who made it and why.")}
				<//>
			<//>
		</section>
	`;
}
