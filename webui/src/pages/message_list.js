/**
 * The Messages tab of a queue or a subscription, in delivery order, with filters and repair
 * buttons.
 */

import { useState } from "preact/hooks";
import { CsvButton } from "../dialogs/downloads.js";
import { filterPhrases } from "../dialogs/job.js";
import { RepairButtons } from "../dialogs/repairs.js";
import { actions, filterQuery } from "../lib/actions.js";
import { placePath } from "../lib/api.js";
import { age, count, size, time } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { useLive } from "../lib/requests.js";
import { placeLink } from "../lib/route.js";
import { optionsOf, Period, Picker, Search, SelectorInput } from "../parts/fields.js";
import { showJob } from "../parts/job.js";
import { Badge, Empty } from "../parts/notices.js";
import { Table } from "../parts/table.js";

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
	return html`<span class="quiet">${damaged ? t("Damaged in the store") : instead}</span>`;
}

/**
 * @param {DestinationRef} place
 * @returns {import("../parts/table.js").Column<Message>[]}
 */
function columnsOf(place) {
	return [
		{
			title: t("Id"),
			cell: ({ id }) => html`<a href="${placeLink(place)}/messages/${id}">${id}</a>`,
		},
		{
			title: t("State"),
			cell: ({ state, kind }) => html`
				<${Badge} state=${state} />
				${" "}${kind !== "normal" && html`<${Badge} state=${kind} />`}
			`,
		},
		{ title: t("Body"), style: "wide most", cell: excerptOf },
		{ title: t("Priority"), style: "number", cell: (it) => it.priority },
		{ title: t("Deliveries"), style: "number", cell: (it) => count(it.delivery_count) },
		{ title: t("Size"), style: "number", cell: (it) => size(it.body_bytes) },
		{
			title: t("Age"),
			style: "number",
			cell: ({ arrived_at: at }) => html`<span title=${time(at)}>${age(at)}</span>`,
		},
	];
}

/**
 * @param {Message[]} shown
 * @param {string[]} selected
 * @param {(ids: string[]) => void} select
 * @returns {import("../parts/table.js").Column<Message>}
 */
function tickColumn(shown, selected, select) {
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
		style: "tick",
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
			<${Search}
				label=${t("Selector, such as region = 'east'")}
				tag=${SelectorInput}
				problem=${problem}
				name="selector"
				query=${query}
				onText=${(/** @type {string} */ text) => onText("selector", text)}
			/>
			<${Search}
				label=${t("Text in the body")}
				name="text"
				query=${query}
				onText=${(/** @type {string} */ text) => onText("text", text)}
			/>
			<${Picker}
				label=${t("State")}
				name="states"
				query=${query}
				options=${[["", t("Any state")], ...optionsOf(states)]}
			/>
			<${Picker}
				label=${t("Kind")}
				name="kinds"
				query=${query}
				options=${[["", t("Any kind")], ...optionsOf(KINDS)]}
			/>
			<details class="when" open=${Boolean(query.after || query.before) || undefined}>
				<summary>${t("Time")}</summary>
				<div class="row"><${Period} query=${query} /></div>
			</details>
			${group &&
			html`
				<p class="quiet whole">
					${t("Only where {conditions}.", { conditions: group })}${" "}
					<a href=${location.hash.split("?")[0]}>${t("Show all messages")}</a>
				</p>
			`}
		</header>
	`;
}

/**
 * @param {{place: DestinationRef, filtered: boolean}} props
 * @returns {View}
 */
function NoMessages({ place, filtered }) {
	return filtered
		? html`
				<${Empty} title=${t("No message matches.")}>
					<a href=${placeLink(place)}>${t("Show all messages")}</a>
				<//>
			`
		: html`
				<${Empty} title=${t("No messages")}>
					${t("They show here while they wait for a consumer.")}
				<//>
			`;
}

/**
 * The repair buttons act on what is on screen: the text in the search boxes, even before the list
 * has reloaded, and only those selected messages whose rows are shown.
 * @param {{place: DestinationRef, holder: DestinationStatus, query: Record<string, string>}} props
 * @returns {View}
 */
export function MessageList({ place, holder, query }) {
	const [ticked, select] = useState(/** @type {string[]} */ ([]));
	const [typed, setTyped] = useState(/** @type {Filter} */ ({}));
	const filter = { ...filterOf(query), ...typed };
	const filtered = Object.values(filter).some(Boolean);
	const page = { cursor: query.cursor, limit: PAGE_MESSAGES, max_body_bytes: EXCERPT_BYTES };
	/** @type {import("../lib/requests.js").Live<Page<Message>>} */
	const live = useLive(
		placePath(place, "/messages", { ...filterQuery(filterOf(query)), ...page }),
		place,
	);
	const shown = live.data?.items ?? [];
	const selected = ticked.filter((id) => shown.some((message) => message.id === id));
	/** @type {(name: string, text: string) => void} */
	const onText = (name, text) => setTyped((before) => ({ ...before, [name]: text || undefined }));
	/** @param {Job} job */
	const onStart = (job) => {
		select([]);
		showJob(place, job);
	};
	const scope = filtered ? t("All that match") : t("All messages");

	return html`
		<section class="card" aria-label=${t("Messages")}>
			<${Filters}
				query=${query}
				states=${Object.keys(holder.counts)}
				problem=${live.stale ? undefined : live.problem}
				onText=${onText}
			/>
			<header class="row">
				<p class="scope">
					${ticked.length
						? html`
								<strong>${t("{n} selected", { n: count(selected.length) })}</strong>${" "}
								<button type="button" class="link" onClick=${() => select([])}>
									${t("Clear")}
								</button>
							`
						: html`<span class="quiet">${live.stale && filtered ? t("Searching…") : scope}</span>`}
				</p>
				<${RepairButtons}
					place=${place}
					filter=${ticked.length ? { ...filter, ids: selected } : filter}
					retriable=${holder.dead_letters > 0}
					delayed=${holder.counts.scheduled + holder.counts.retrying > 0}
					disabled=${!holder.depth || (ticked.length > 0 && !selected.length)}
					onStart=${onStart}
				/>
				<${CsvButton} action=${actions.messagesCsv(place, filter)} />
			</header>
			<${Table}
				live=${live}
				columns=${[tickColumn(shown, selected, select), ...columnsOf(place)]}
				query=${query}
			>
				<${NoMessages} place=${place} filtered=${filtered} />
			<//>
		</section>
	`;
}
