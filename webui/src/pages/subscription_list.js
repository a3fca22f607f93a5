/** The Subscriptions tab of a topic. */

import { CreateSubscriptionDialog } from "../dialogs/create.js";
import { CsvButton } from "../dialogs/downloads.js";
import { actions } from "../lib/actions.js";
import { placePath } from "../lib/api.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { visibleName } from "../lib/names.js";
import { useLive } from "../lib/requests.js";
import { placeLink } from "../lib/route.js";
import { HOLDER_COLUMNS } from "../parts/columns.js";
import { Opener } from "../parts/dialog.js";
import { Search } from "../parts/fields.js";
import { Empty } from "../parts/notices.js";
import { Table } from "../parts/table.js";

/**
 * @param {{place: DestinationRef, query: Record<string, string>}} props
 * @returns {View}
 */
export function SubscriptionList({ place, query }) {
	const { q, sort, cursor } = query;
	const live = useLive(placePath(place, "/subscriptions", { q, sort, cursor }), place);
	const csv = actions.csv(placePath(place, "/subscriptions", { q, sort }), "subscription list", {
		operands: [place.name],
		options: { search: q, sort },
	});
	/** @type {import("../parts/table.js").Column<Subscription>[]} */
	const columns = [
		{
			title: t("Subscription"),
			sort: "name",
			style: "wide",
			cell: ({ id }) =>
				html`<a href=${placeLink({ ...place, subscription: id })}>${visibleName(id)}</a>`,
		},
		{
			title: t("Kind"),
			style: "quiet",
			cell: (it) => (it.durable ? t("Durable") : t("Plain")),
		},
		...HOLDER_COLUMNS,
	];
	return html`
		<section class="card">
			<header class="row">
				<${Search} label=${t("Search by name")} name="q" query=${query} />
				<${Opener} dialog=${CreateSubscriptionDialog} place=${place}>${t("New subscription")}<//>
				<${CsvButton} action=${csv} />
			</header>
			<${Table} live=${live} columns=${columns} query=${query}>
				${q
					? html`<${Empty} title=${t("Nothing matches")} />`
					: html`
							<${Empty} title=${t("No subscriptions")}>
								${t("Until there is one, what is sent here is not kept.")}
							<//>
						`}
			<//>
		</section>
	`;
}
