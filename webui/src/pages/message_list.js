/** The messages of a queue or a subscription, in delivery order, with the repairs. */

import { useState } from "preact/hooks";
import { RepairButtons } from "../dialogs/repairs.js";
import { placePath } from "../lib/api.js";
import { count, duration, label, size, time } from "../lib/format.js";
import { html } from "../lib/html.js";
import { useLive } from "../lib/requests.js";
import { changeQuery, placeLink } from "../lib/route.js";
import { Pick, Search } from "../parts/fields.js";
import { Card } from "../parts/layout.js";
import { Badge, Empty } from "../parts/notices.js";
import { Table } from "../parts/table.js";

const PAGE_MESSAGES = 50;
const EXCERPT_BYTES = 200;
const KINDS = ["normal", "undeliverable", "expired", "evicted"];

/**
 * @param {Message} message
 * @returns {View}
 */
function excerptOf({ body, body_type: type, damaged }) {
	if (body) return html`<code>${body}</code>`;
	const binary = type === "object" ? "Java object" : "Binary";
	const instead = body === "" ? "Empty" : binary;
	return html`<span class="quiet">${damaged ? "Damaged in the store" : instead}</span>`;
}

/**
 * @param {Place} place
 * @returns {import("../parts/table.js").Column<Message>[]}
 */
function columnsOf(place) {
	return [
		{ title: "Id", cell: ({ id }) => html`<a href="${placeLink(place)}/messages/${id}">${id}</a>` },
		{
			title: "State",
			cell: ({ state, kind }) =>
				html`<${Badge} state=${state} /> ${kind !== "normal" && html`<${Badge} state=${kind} />`}`,
		},
		{ title: "Body", style: "wide", cell: excerptOf },
		{ title: "Priority", style: "number", cell: (it) => it.priority },
		{ title: "Deliveries", style: "number", cell: (it) => count(it.delivery_count) },
		{ title: "Size", style: "number", cell: (it) => size(it.body_bytes) },
		{
			title: "Age",
			style: "number",
			cell: ({ arrived_at: at }) =>
				html`<span title=${time(at)}>${duration(Date.now() - Date.parse(at))}</span>`,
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
	const all = shown.map(({ id }) => id);
	return {
		title: box("Select this page", all),
		style: "tick",
		cell: ({ id }) => box(`Select message ${id}`, [id]),
	};
}

/**
 * @param {{place: Place, holder: Holder, query: Record<string, string>}} props
 * @returns {View}
 */
export function MessageList({ place, holder, query }) {
	const { selector, text, states, kinds, cursor } = query;
	const [selected, select] = useState(/** @type {string[]} */ ([]));
	const page = { cursor, limit: PAGE_MESSAGES, max_body_bytes: EXCERPT_BYTES };
	/** @type {{data?: Page<Message>}} */
	const live = useLive(placePath(place, "/messages", { selector, text, states, kinds, ...page }));
	const filter = { selector, text, states: states?.split(","), kinds: kinds?.split(",") };
	const stateOptions = Object.keys(holder.counts).map((state) => [state, label(state)]);
	/** @param {Job} job */
	const onStart = (job) => {
		select([]);
		changeQuery({ job: job.id });
	};
	const tools = html`
		${selected.length > 0 &&
		html`<span>${count(selected.length)} selected</span>
			<button type="button" class="plain" onClick=${() => select([])}>Clear</button>`}
		<${RepairButtons}
			place=${place}
			filter=${selected.length ? { ids: selected } : filter}
			retriable=${live.data?.items.some(({ kind }) => kind !== "normal")}
			disabled=${!holder.depth}
			onStart=${onStart}
		/>
	`;

	return html`<${Card} title="Messages" tools=${tools}>
		<header class="row">
			<${Search} label="Selector, such as region = 'east'" name="selector" query=${query} />
			<${Search} label="Text in the body" name="text" query=${query} />
			<${Pick}
				label="State"
				name="states"
				query=${query}
				options=${[["", "Any state"], ...stateOptions]}
			/>
			<${Pick}
				label="Kind"
				name="kinds"
				query=${query}
				options=${[["", "Any kind"], ...KINDS.map((kind) => [kind, label(kind)])]}
			/>
		</header>
		<${Table}
			live=${live}
			columns=${[tickColumn(live.data?.items ?? [], selected, select), ...columnsOf(place)]}
			keyOf=${(/** @type {Message} */ it) => it.id}
			query=${query}
		>
			${selector || text || states || kinds
				? html`<${Empty} title="No message matches">
						<a href=${placeLink(place)}>Show all messages</a>
					<//>`
				: html`<${Empty} title="No messages">They show here while they wait for a consumer.<//>`}
		<//>
	<//>`;
}
