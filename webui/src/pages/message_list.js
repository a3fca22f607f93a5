/**
 * The Messages tab of a queue or a subscription, in delivery order, with filters and repair
 * buttons.
 */

import { useState } from "preact/hooks";
import {
	optionsOf,
	QuerySearch,
	QuerySelect,
	SelectorInput,
	TimeRange,
} from "../components/fields.js";
import { showJob } from "../components/job.js";
import { Badge, EmptyState } from "../components/notices.js";
import { Table } from "../components/table.js";
import { CsvButton } from "../dialogs/downloads.js";
import { filterPhrases } from "../dialogs/job.js";
import { RepairButtons } from "../dialogs/repairs.js";
import { actions, filterQuery } from "../lib/actions.js";
import { destinationPath } from "../lib/api.js";
import { age, count, size, time } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { destinationUrl } from "../lib/route.js";

const PAGE_MESSAGES = 50;
const EXCERPT_BYTES = 200;
const KINDS = ["normal", "undeliverable", "expired", "evicted"];

/**
 * @param {Message} message
 * @returns {View}
 */
function excerptOf({ body: utf8, body_text: decoded, body_type: type, damaged }) {
	const body = decoded ?? utf8;
	if (body) {
		return html`<code>${body}</code>`;
	}
	const binary = type === "object" ? t("Java object") : t("Binary");
	const instead = body === "" ? t("Empty") : binary;
	return html`<span class="muted">${damaged ? t("Damaged in the store") : instead}</span>`;
}

/**
 * @param {DestinationRef} destination
 * @returns {import("../components/table.js").Column<Message>[]}
 */
function columnsOf(destination) {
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
		{ title: t("Body"), className: "truncate main", cell: excerptOf },
		{ title: t("Priority"), className: "number", cell: (it) => it.priority },
		{ title: t("Deliveries"), className: "number", cell: (it) => count(it.delivery_count) },
		{ title: t("Size"), className: "number", cell: (it) => size(it.body_bytes) },
		{
			title: t("Age"),
			className: "number",
			cell: ({ arrived_at: at }) => html`<span title=${time(at)}>${age(at)}</span>`,
		},
	];
}

/**
 * @param {Message[]} shown
 * @param {string[]} selected
 * @param {(ids: string[]) => void} select
 * @returns {import("../components/table.js").Column<Message>}
 */
function checkboxColumn(shown, selected, select) {
	/**
	 * @param {string} name
	 * @param {string[]} ids
	 */
	const box = (name, ids) => {
		const checked = ids.length > 0 && ids.every((id) => selected.includes(id));
		const others = selected.filter((id) => !ids.includes(id));
		const toggle = () => select(checked ? others : [...others, ...ids]);
		return html`<input type="checkbox" aria-label=${name} checked=${checked} onChange=${toggle} />`;
	};
	const all = box(
		t("Select this page"),
		shown.map(({ id }) => id),
	);
	return {
		title: html`<label>${all}<span>${t("Select this page")}</span></label>`,
		className: "checkbox",
		cell: ({ id }) => box(t("Select message {id}", { id }), [id]),
	};
}

/**
 * @param {Record<string, string>} query
 * @returns {Filter}
 */
function filterOf({
	selector,
	text,
	states,
	kinds,
	cause,
	before,
	after,
	origin: name,
	origin_type: type = "queue",
	origin_subscription: subscription,
}) {
	const valid = (/** @type {string} */ when) => (Date.parse(when) ? when : undefined);
	const origin = name ? { type, name, subscription } : undefined;
	return {
		selector,
		text,
		cause,
		origin,
		states: /** @type {MessageState[] | undefined} */ (states?.split(",").filter(Boolean)),
		kinds: /** @type {MessageKind[] | undefined} */ (kinds?.split(",").filter(Boolean)),
		before: valid(before),
		after: valid(after),
	};
}

/**
 * @param {{query: Record<string, string>, states: string[], problem?: Error, onText: (name:
 *     string, text: string) => void}} props
 * @returns {View}
 */
function Filters({ query, states, problem, onText }) {
	const { origin, cause } = filterOf(query);
	const group = filterPhrases({ origin, cause }).join(t(" and "));
	return html`
		<header class="row">
			<${QuerySearch}
				label=${t("Selector, such as region = 'east'")}
				tag=${SelectorInput}
				problem=${problem}
				name="selector"
				query=${query}
				onText=${(/** @type {string} */ text) => onText("selector", text)}
			/>
			<${QuerySearch}
				label=${t("Text in the body")}
				name="text"
				query=${query}
				onText=${(/** @type {string} */ text) => onText("text", text)}
			/>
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
 * The repair buttons act on what is on screen: the text in the search boxes, even before the list
 * has reloaded, and only those selected messages whose rows are shown.
 * @param {{destination: DestinationRef, status: DestinationStatus, query: Record<string, string>}}
 *     props
 * @returns {View}
 */
export function MessageList({ destination, status, query }) {
	const [checkedIds, select] = useState(/** @type {string[]} */ ([]));
	const [typed, setTyped] = useState(/** @type {Filter} */ ({}));
	const filter = { ...filterOf(query), ...typed };
	const filtered = Object.values(filter).some(Boolean);
	const page = { cursor: query.cursor, limit: PAGE_MESSAGES, max_body_bytes: EXCERPT_BYTES };
	/** @type {import("../lib/hooks.js").Live<Page<Message>>} */
	const live = useLive(
		destinationPath(destination, "/messages", { ...filterQuery(filterOf(query)), ...page }),
		destination,
	);
	const shown = live.data?.items ?? [];
	const selected = checkedIds.filter((id) => shown.some((message) => message.id === id));
	/** @type {(name: string, text: string) => void} */
	const onText = (name, text) => setTyped((before) => ({ ...before, [name]: text || undefined }));
	/** @param {Job} job */
	const onStart = (job) => {
		select([]);
		showJob(destination, job);
	};
	const scope = filtered ? t("All that match") : t("All messages");

	return html`
		<section class="card" aria-label=${t("Messages")}>
			<${Filters}
				query=${query}
				states=${Object.keys(status.counts)}
				problem=${live.stale ? undefined : live.problem}
				onText=${onText}
			/>
			<header class="row">
				<p class="selection-summary">
					${checkedIds.length
						? html`
								<strong>${t("{n} selected", { n: count(selected.length) })}</strong>${" "}
								<button type="button" class="link" onClick=${() => select([])}>
									${t("Clear")}
								</button>
							`
						: html`<span class="muted">${live.stale && filtered ? t("Searching…") : scope}</span>`}
				</p>
				<${RepairButtons}
					destination=${destination}
					filter=${checkedIds.length ? { ...filter, ids: selected } : filter}
					retriable=${status.dead_letters > 0}
					delayed=${status.counts.scheduled + status.counts.retrying > 0}
					disabled=${!status.depth || (checkedIds.length > 0 && !selected.length)}
					onStart=${onStart}
				/>
				<${CsvButton} action=${actions.messagesCsv(destination, filter)} />
			</header>
			<${Table}
				live=${live}
				columns=${[checkboxColumn(shown, selected, select), ...columnsOf(destination)]}
				query=${query}
			>
				<${NoMessages} destination=${destination} filtered=${filtered} />
			<//>
		</section>
	`;
}
