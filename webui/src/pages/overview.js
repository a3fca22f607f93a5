/** The Overview page: the destinations that need attention, then the broker's statistics. */

import { PauseDialog } from "../dialogs/pause.js";
import { queryString } from "../lib/api.js";
import { count, placeKey, rate, size } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { useLive } from "../lib/requests.js";
import { Charts } from "../parts/charts.js";
import { Findings, StandingBadge } from "../parts/diagnosis.js";
import { Opener } from "../parts/dialog.js";
import { Discards } from "../parts/discards.js";
import { Card, Figures, Heading, PlaceLink } from "../parts/layout.js";
import { Empty, Warnings } from "../parts/notices.js";
import { Table } from "../parts/table.js";
import { NoDestinations } from "./destinations.js";

/** @type {import("../parts/table.js").Column<AttentionItem>[]} */
const COLUMNS = [
	{
		title: t("Where"),
		style: "wraps name",
		cell: (it) => html`
			<${PlaceLink} place=${it.place} />
			<div><${StandingBadge} holder=${it} /></div>
		`,
	},
	{ title: t("Depth"), style: "number", cell: (it) => count(it.depth) },
	{
		title: t("Why, and what to do"),
		style: "wraps most",
		cell: (it) => html`<${Findings} holder=${it} place=${it.place} />`,
	},
];

/**
 * @param {{broker?: Broker, query: Record<string, string>}} props
 * @returns {View}
 */
export function OverviewPage({ broker, query }) {
	const live = useLive(`attention${queryString({ cursor: query.cursor, limit: 20 })}`, true);
	const figures = broker && [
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
			<${Opener}
				dialog=${PauseDialog}
				needs="manage all"
				place=${null}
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
				keyOf=${(/** @type {AttentionItem} */ it) => placeKey(it.place)}
				query=${query}
			>
				${isNew
					? html`<${NoDestinations} broker=${broker} />`
					: html`
							<${Empty} title=${t("No destination is stuck")}>
								${t("One that is paused, full or not being consumed shows here, with its remedy.")}
							<//>
						`}
			<//>
		<//>
		${figures && html`<${Figures} items=${figures} />`}
		<${Discards} broker=${broker} />
		<${Charts} place=${null} query=${query} />
	`;
}
