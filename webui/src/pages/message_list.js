/**
 * The Messages tab of a queue or a subscription, in delivery order, with filters and repair
 * buttons.
 */

import { optionsOf, QuerySearch, QuerySelect, TimeRange } from "../components/fields.js";
import { showJob } from "../components/job.js";
import {
	MESSAGE_COLUMNS,
	MESSAGE_PAGE,
	MessageSearch,
	useSelection,
} from "../components/message_table.js";
import { Badge, EmptyState } from "../components/notices.js";
import { Table } from "../components/table.js";
import { CsvButton } from "../dialogs/downloads.js";
import { filterPhrases } from "../dialogs/job.js";
import { RepairButtons } from "../dialogs/repairs.js";
import { actions, filterQuery } from "../lib/actions.js";
import { destinationPath } from "../lib/api.js";
import { filterOf } from "../lib/filters.js";
import { age, count, time } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { isOfMqttSession, isRetainedQueue } from "../lib/mqtt.js";
import { visibleName } from "../lib/names.js";
import { destinationUrl } from "../lib/route.js";

const KINDS = ["normal", "undeliverable", "expired", "evicted"];

/**
 * @param {DestinationRef} destination
 * @param {boolean} hasTopics whether its messages come from several topics
 * @returns {import("../components/table.js").Column<Message>[]}
 */
function columnsOf(destination, hasTopics) {
	/** @type {import("../components/table.js").Column<Message>} */
	const topic = {
		title: t("Topic"),
		className: "truncate",
		cell: (it) => visibleName(it.topic ?? it.sent_to?.name ?? "–"),
	};
	return [
		{
			title: t("Id"),
			cell: ({ id }) => html`<a href="${destinationUrl(destination)}/messages/${id}">${id}</a>`,
		},
		{
			title: t("State"),
			cell: ({ state, kind }) => html`
				<${Badge} state=${state} />
				${" "}${kind !== "normal" && html`<${Badge} state=${kind} />`}
			`,
		},
		...(hasTopics ? [topic] : []),
		MESSAGE_COLUMNS.body,
		MESSAGE_COLUMNS.priority,
		{ title: t("Deliveries"), className: "number", cell: (it) => count(it.delivery_count) },
		MESSAGE_COLUMNS.size,
		{
			title: t("Age"),
			className: "number",
			cell: ({ arrived_at: at }) => html`<span title=${time(at)}>${age(at)}</span>`,
		},
	];
}

/**
 * @param {{query: Record<string, string>, states: string[], byTopic: boolean, onText:
 *     import("../components/message_table.js").OnText}} props the rest go to MessageSearch
 * @returns {View}
 */
function Filters({ query, states, byTopic, ...search }) {
	const { origin, cause } = filterOf(query);
	const group = filterPhrases({ origin, cause }).join(t(" and "));
	return html`
		<header class="row">
			<${MessageSearch} query=${query} ...${search} />
			${byTopic &&
			html`
				<${QuerySearch}
					label=${t("Topics, such as plant/#")}
					name="topics"
					query=${query}
					onText=${(/** @type {string} */ text) => search.onText("topics", text)}
				/>
			`}
			<${QuerySelect}
				label=${t("State")}
				name="states"
				query=${query}
				options=${[["", t("Any state")], ...optionsOf(states)]}
			/>
			<${QuerySelect}
				label=${t("Kind")}
				name="kinds"
				query=${query}
				options=${[["", t("Any kind")], ...optionsOf(KINDS)]}
			/>
			<details class="time-filter" open=${Boolean(query.after || query.before) || undefined}>
				<summary>${t("Time")}</summary>
				<div class="row"><${TimeRange} query=${query} /></div>
			</details>
			${group &&
			html`
				<p class="muted full-width">
					${t("Only where {conditions}.", { conditions: group })}${" "}
					<a href=${location.hash.split("?")[0]}>${t("Show all messages")}</a>
				</p>
			`}
		</header>
	`;
}

/**
 * @param {{destination: DestinationRef, filtered: boolean}} props
 * @returns {View}
 */
function NoMessages({ destination, filtered }) {
	return filtered
		? html`
				<${EmptyState} title=${t("No message matches.")}>
					<a href=${destinationUrl(destination)}>${t("Show all messages")}</a>
				<//>
			`
		: html`
				<${EmptyState} title=${t("No messages")}>
					${t("They show here while they wait for a consumer.")}
				<//>
			`;
}

/**
 * @param {{destination: DestinationRef, status: DestinationStatus, query: Record<string, string>}}
 *     props
 * @returns {View}
 */
export function MessageList({ destination, status, query }) {
	const page = { cursor: query.cursor, ...MESSAGE_PAGE };
	/** @type {import("../lib/hooks.js").Live<Page<Message>>} */
	const live = useLive(
		destinationPath(destination, "/messages", { ...filterQuery(filterOf(query)), ...page }),
		destination,
	);
	const hasTopics = Boolean(live.data?.items.some((it) => it.topic));
	const selection = useSelection(filterOf(query), live);
	/** @param {Job} job */
	const onStart = (job) => {
		selection.clear();
		showJob(destination, job);
	};

	return html`
		<section class="card" aria-label=${t("Messages")}>
			<${Filters}
				query=${query}
				states=${Object.keys(status.counts)}
				byTopic=${isOfMqttSession(destination) || isRetainedQueue(destination)}
				live=${live}
				onText=${selection.onText}
			/>
			<header class="row">
				${selection.summary}
				<${RepairButtons}
					destination=${destination}
					filter=${selection.chosen}
					retriable=${status.dead_letters > 0}
					delayed=${status.counts.scheduled + status.counts.retrying > 0}
					disabled=${!status.depth || selection.isNothing}
					onStart=${onStart}
				/>
				<${CsvButton} action=${actions.messagesCsv(destination, selection.filter)} />
			</header>
			<${Table}
				live=${live}
				columns=${[selection.column, ...columnsOf(destination, hasTopics)]}
				query=${query}
			>
				<${NoMessages} destination=${destination} filtered=${selection.isFiltered} />
			<//>
		</section>
	`;
}
