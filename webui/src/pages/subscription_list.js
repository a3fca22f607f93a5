/** The subscriptions of a topic. */

import { placePath } from "../lib/api.js";
import { html } from "../lib/html.js";
import { useLive } from "../lib/requests.js";
import { placeLink } from "../lib/route.js";
import { HOLDER_COLUMNS } from "../parts/columns.js";
import { Card } from "../parts/layout.js";
import { Empty } from "../parts/notices.js";
import { Table } from "../parts/table.js";

/**
 * @param {{place: Place, query: Record<string, string>}} props
 * @returns {View}
 */
export function SubscriptionList({ place, query }) {
	const { sort, cursor } = query;
	const live = useLive(placePath(place, "/subscriptions", { sort, cursor }));
	/** @type {import("../parts/table.js").Column<Subscription>[]} */
	const columns = [
		{
			title: "Subscription",
			sort: "name",
			style: "wide",
			cell: ({ id }) => html`<a href=${placeLink({ ...place, subscription: id })}>${id}</a>`,
		},
		{ title: "Kind", style: "quiet", cell: (it) => (it.durable ? "Durable" : "Plain") },
		...HOLDER_COLUMNS,
	];
	return html`<${Card} title="Subscriptions">
		<${Table}
			live=${live}
			columns=${columns}
			keyOf=${(/** @type {Subscription} */ it) => it.id}
			query=${query}
		>
			<${Empty} title="No subscriptions">Until there is one, what is sent here is not kept.<//>
		<//>
	<//>`;
}
