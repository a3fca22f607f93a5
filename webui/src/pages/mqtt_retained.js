/** The Retained messages tab of the MQTT page: the one message that each topic keeps. */

import { useState } from "preact/hooks";
import { DialogButton } from "../components/dialog.js";
import { QuerySearch, QuerySelect } from "../components/fields.js";
import { DestinationJobNotice } from "../components/job.js";
import { MESSAGE_COLUMNS, MESSAGE_PAGE } from "../components/message_table.js";
import { EmptyState } from "../components/notices.js";
import { actionsColumn, Table } from "../components/table.js";
import { CsvButton } from "../dialogs/downloads.js";
import { PurgeDialog } from "../dialogs/repairs.js";
import { actions } from "../lib/actions.js";
import { queryString } from "../lib/api.js";
import { age, time } from "../lib/format.js";
import { refresh, useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { purgeRetained, RETAINED_QUEUE } from "../lib/mqtt.js";
import { visibleName } from "../lib/names.js";
import { may } from "../lib/rights.js";
import { changeQuery, destinationUrl } from "../lib/route.js";

const ALL_TOPICS = ">";

const SPELLINGS = [
	["", t("Either spelling")],
	["mqtt", t("MQTT's spelling")],
	["broker", t("The broker's spelling")],
];

/**
 * @param {{filter: Filter, onClose: () => void}} props
 * @returns {View}
 */
function DeleteRetainedDialog({ filter, onClose }) {
	return html`
		<${PurgeDialog}
			...${{ filter, onClose }}
			destination=${RETAINED_QUEUE}
			title=${filter.topics === ALL_TOPICS
				? t("Delete the retained messages of all topics")
				: t("Delete the retained messages of {topics}", { topics: filter.topics })}
			request=${purgeRetained}
			ignoresInFlight
			onStart=${(/** @type {Job} */ job) => changeQuery({ job: job.id })}
		/>
	`;
}

/**
 * A message's own page is that of the queue, which needs the right on every destination.
 * @param {RetainedMessage} message
 * @returns {View}
 */
function topicOf({ id, topic = "", mqtt_topic: mqttTopic }) {
	const name = visibleName(mqttTopic);
	return html`
		${may("browse all")
			? html`<a href="${destinationUrl(RETAINED_QUEUE)}/messages/${id}">${name}</a>`
			: name}
		<div class="muted">${visibleName(topic)}</div>
	`;
}

/** @type {import("../components/table.js").Column<RetainedMessage>[]} */
const COLUMNS = [
	{ title: t("Topic"), className: "truncate", cell: topicOf },
	MESSAGE_COLUMNS.body,
	{ title: "QoS", className: "number", cell: (it) => it.qos },
	MESSAGE_COLUMNS.size,
	{
		title: t("Age"),
		className: "number",
		cell: ({ arrived_at: at }) => html`<span title=${time(at)}>${age(at)}</span>`,
	},
	{ title: t("Expires"), cell: ({ expires_at: at }) => (at ? time(at) : "–") },
	actionsColumn(
		({ topic }) => html`
			<${DialogButton}
				dialog=${DeleteRetainedDialog}
				resource=${{ type: "topic", name: topic }}
				filter=${{ topics: topic, spelling: "broker" }}
			>
				${t("Delete…")}
			<//>
		`,
	),
];

/**
 * The list does not follow traffic, since each page of it examines every retained message.
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function TopicsRetainedList({ query }) {
	const { topics, spelling, cursor } = query;
	const [typed, setTyped] = useState(topics);
	const path = `mqtt/retained${queryString({ topics, spelling, cursor, ...MESSAGE_PAGE })}`;
	/** @type {import("../lib/hooks.js").Live<Page<RetainedMessage>>} */
	const live = useLive(path);
	const csv = actions.csv(
		`mqtt/retained${queryString({ topics, spelling, limit: 1000 })}`,
		"mqtt-retained list",
		{ operands: topics ? [topics] : [], options: { spelling } },
	);
	return html`
		<${DestinationJobNotice} running=${null} inUrl=${query.job} />
		<section class="card">
			<header class="row">
				<${QuerySearch}
					label=${t("Topics, such as plant/+/temp or plant.*.temp")}
					name="topics"
					query=${query}
					onText=${setTyped}
				/>
				<${QuerySelect}
					label=${t("Spelling")}
					name="spelling"
					query=${query}
					options=${SPELLINGS}
				/>
				<button type="button" onClick=${() => refresh()}>${t("Search again")}</button>
				<${DialogButton}
					dialog=${DeleteRetainedDialog}
					filter=${typed ? { topics: typed, spelling } : { topics: ALL_TOPICS }}
					needs=${typed ? "manage" : "manage all"}
					disabled=${!live.data?.items.length}
				>
					${typed ? t("Delete all that match…") : t("Delete all…")}
				<//>
				<${CsvButton} action=${csv} />
			</header>
			<${Table} live=${live} columns=${COLUMNS} query=${query}>
				${topics
					? html`<${EmptyState} title=${t("Nothing matches")} />`
					: html`
							<${EmptyState} title=${t("No topic has a retained message")}>
								${t("A topic keeps its last message with the retain flag, for new subscribers.")}
							<//>
						`}
			<//>
		</section>
	`;
}
