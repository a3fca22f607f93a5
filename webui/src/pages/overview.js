/** The Overview page: the destinations that need attention, then the broker's statistics. */

import { BackupSummary } from "../components/backups.js";
import { Charts } from "../components/charts.js";
import { Findings, StatusBadge } from "../components/diagnosis.js";
import { DialogButton } from "../components/dialog.js";
import { Discards } from "../components/discards.js";
import { Card, DestinationLink, Heading, Stats } from "../components/layout.js";
import { EmptyState, Warnings } from "../components/notices.js";
import { Table } from "../components/table.js";
import { PauseDialog } from "../dialogs/pause.js";
import { queryString } from "../lib/api.js";
import { count, destinationKey, rate, size } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { may } from "../lib/rights.js";
import { NoDestinations } from "./destination_list.js";

/** @type {import("../components/table.js").Column<AttentionItem>[]} */
const COLUMNS = [
	{
		title: t("Where"),
		className: "wrap name",
		cell: (it) => html`
			<${DestinationLink} destination=${it.place} />
			<div><${StatusBadge} status=${it} /></div>
		`,
	},
	{ title: t("Depth"), className: "number", cell: (it) => count(it.depth) },
	{
		title: t("Why, and what to do"),
		className: "wrap main",
		cell: (it) => html`<${Findings} status=${it} destination=${it.place} />`,
	},
];

/**
 * @param {{broker?: Broker, query: Record<string, string>}} props
 * @returns {View}
 */
export function OverviewPage({ broker, query }) {
	const live = useLive(`attention${queryString({ cursor: query.cursor, limit: 20 })}`, true);
	const stats = broker && [
		[t("Messages"), count(broker.depth)],
		[t("Size"), size(broker.bytes)],
		[t("In"), rate(broker.rates.in)],
		[t("Out"), rate(broker.rates.out)],
		[
			t("Destinations"),
			html`<a href="#/destinations">${count(broker.queues + broker.topics)}</a>`,
		],
		[
			t("Dead letters"),
			html`<a href="#/dead-letters">${count(broker.dead_letters)}</a>`,
		],
		[
			t("Connections"),
			html`<a href="#/connections">${count(broker.connections)}</a>`,
		],
	];
	const isNew = broker && !broker.queues && !broker.topics;
	return html`
		<${Heading} title=${t("Overview")}>
			<${DialogButton}
				dialog=${PauseDialog}
				needs="manage all"
				destination=${null}
				disabled=${broker?.pause?.state === "paused"}
			>
				${t("Pause the whole broker…")}
			<//>
		<//>
		<${Warnings} broker=${broker} />
		<${Card} title=${t("Needs attention")}>
			<${Table}
				live=${live}
				columns=${COLUMNS}
				keyOf=${(/** @type {AttentionItem} */ it) => destinationKey(it.place)}
				query=${query}
			>
				${isNew
					? html`<${NoDestinations} broker=${broker} />`
					: html`
							<${EmptyState} title=${t("No destination is stuck")}>
								${t("One that is paused, full or not being consumed shows here, with its remedy.")}
							<//>
						`}
			<//>
		<//>
		${stats && html`<${Stats} items=${stats} />`}
		<${Discards} broker=${broker} />
		<${Charts} destination=${null} query=${query} />
		${may("observe all") && html`<${BackupSummary} />`}
	`;
}
