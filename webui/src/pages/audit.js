/** The Audit trail page: who changed what, newest first. */

import { CsvButton } from "../dialogs/downloads.js";
import { actions } from "../lib/actions.js";
import { call, queryString, withQuery } from "../lib/api.js";
import { auditSearch } from "../lib/audit_search.js";
import { auditDetail, auditPeer } from "../lib/broker_text.js";
import { time } from "../lib/format.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { useLive, usePreview } from "../lib/requests.js";
import { optionsOf, Period, Picker, Search } from "../parts/fields.js";
import { Heading } from "../parts/layout.js";
import { Empty } from "../parts/notices.js";
import { Table } from "../parts/table.js";

/** @type {import("../parts/table.js").Column<AuditEntry>[]} */
const COLUMNS = [
	{ title: t("Time"), style: "quiet", cell: (deed) => (deed.at ? time(deed.at) : "–") },
	{
		title: t("User"),
		cell: (deed) => html`
			${deed.user}
			${deed.token && html`<div class="quiet">${t("Token")} ${deed.token}</div>`}
			<div class="quiet">${auditPeer(deed)}</div>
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
	{ title: t("Detail"), style: "wraps most", cell: auditDetail },
	{ title: t("Reason"), style: "wraps name", cell: (deed) => deed.reason ?? "–" },
];

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function AuditPage({ query }) {
	const { q, action, before, after, cursor } = query;
	const search = auditSearch(q);
	const path = `audit${queryString({ ...search, action, before, after })}`;
	const live = useLive(withQuery(path, { cursor }));
	const { data: api } = usePreview("actions", (signal) => call("GET", "openapi.json", { signal }));
	const known = api?.components.schemas.AuditAction.enum ?? [];
	const csv = actions.csv(withQuery(path, { limit: 1000 }), "audit list", {
		options: { search: q, action, before, after },
	});
	// The command line searches only the English.
	if (search.terms) csv.command = "";
	return html`
		<${Heading} title=${t("Audit trail")}><${CsvButton} action=${csv} /><//>
		<section class="card">
			<header class="row">
				<${Search} label=${t("Search by user, name or reason")} name="q" query=${query} />
				<${Picker}
					label=${t("Action")}
					name="action"
					query=${query}
					options=${[["", t("Any action")], ...optionsOf(known)]}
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
