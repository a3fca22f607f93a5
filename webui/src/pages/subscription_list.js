/** The Subscriptions tab of a topic. */

import { STATUS_COLUMNS } from "../components/columns.js";
import { DialogButton } from "../components/dialog.js";
import { QuerySearch } from "../components/fields.js";
import { EmptyState } from "../components/notices.js";
import { Table } from "../components/table.js";
import { CreateSubscriptionDialog } from "../dialogs/create.js";
import { CsvButton } from "../dialogs/downloads.js";
import { actions } from "../lib/actions.js";
import { destinationPath, withQuery } from "../lib/api.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { isOfMqttSession } from "../lib/mqtt.js";
import { visibleName } from "../lib/names.js";
import { destinationUrl } from "../lib/route.js";
import { MqttSubscribers } from "./mqtt_sessions.js";

const SHOWN_SESSIONS = 20;

/**
 * @param {{destination: DestinationRef, query: Record<string, string>}} props
 * @returns {View}
 */
export function SubscriptionList({ destination, query }) {
	const { q, sort, cursor } = query;
	const path = destinationPath(destination, "/subscriptions", { q, sort });
	const live = useLive(withQuery(path, { cursor }), destination);
	/** @type {import("../lib/hooks.js").Live<Page<MqttSubscriber>>} */
	const { data: sessions } = useLive(
		destinationPath(destination, "/mqtt-sessions", { q, limit: SHOWN_SESSIONS }),
		destination,
	);
	const csv = actions.csv(path, "subscription list", {
		operands: [destination.name],
		options: { search: q, sort },
	});
	/** @type {import("../components/table.js").Column<Subscription>[]} */
	const columns = [
		{
			title: t("Subscription"),
			sort: "name",
			className: "truncate",
			cell: ({ id }) => html`
				<a href=${destinationUrl({ ...destination, subscription: id })}>${visibleName(id)}</a>
			`,
		},
		{
			title: t("Kind"),
			className: "muted",
			cell: (it) => (it.durable ? t("Durable") : t("Plain")),
		},
		...STATUS_COLUMNS,
	];
	return html`
		<section class="card">
			<header class="row">
				<${QuerySearch} label=${t("Search by name")} name="q" query=${query} />
				${!isOfMqttSession(destination) &&
				html`
					<${DialogButton} dialog=${CreateSubscriptionDialog} destination=${destination}>
						${t("New subscription")}
					<//>
				`}
				<${CsvButton} action=${csv} />
			</header>
			<${Table} live=${live} columns=${columns} query=${query}>
				${q
					? html`<${EmptyState} title=${t("Nothing matches")} />`
					: html`
							<${EmptyState} title=${t("No subscriptions")}>
								${!sessions?.total && t("Until there is one, what is sent here is not kept.")}
							<//>
						`}
			<//>
		</section>
		<${MqttSubscribers} page=${sessions} />
	`;
}
