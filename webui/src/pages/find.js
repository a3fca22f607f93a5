/** The Find a message page, which searches every destination for an id. */

import { useEffect, useState } from "preact/hooks";
import { call, queryString } from "../lib/api.js";
import { age } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { placeLink } from "../lib/route.js";
import { Search } from "../parts/fields.js";
import { Heading, PlaceLink } from "../parts/layout.js";
import { Badge, Empty } from "../parts/notices.js";
import { Table } from "../parts/table.js";

const MOST_FOUND = 200;

/** @typedef {Message & {place: DestinationRef}} Found */

/** @type {import("../parts/table.js").Column<Found>[]} */
const COLUMNS = [
	{
		title: t("Id"),
		cell: ({ place, id }) => html`<a href="${placeLink(place)}/messages/${id}">${id}</a>`,
	},
	{
		title: t("Where"),
		style: "wraps name",
		cell: (it) => html`<${PlaceLink} place=${it.place} />`,
	},
	{
		title: t("State"),
		cell: (it) => html`<${Badge} state=${it.kind === "normal" ? it.state : it.kind} />`,
	},
	{ title: t("Message id"), style: "wide", cell: (it) => it.message_id ?? "–" },
	{ title: t("Correlation id"), style: "wide", cell: (it) => it.correlation_id ?? "–" },
	{ title: t("Age"), style: "number", cell: (it) => age(it.arrived_at) },
];

/**
 * Follows the search's pages, and returns the matches found so far.
 * @param {string} id
 * @param {number} attempt a change of this value repeats the search
 * @returns {{items: Found[], next?: string | null, searching?: boolean, problem?: Error}}
 */
function useSearch(id, attempt) {
	const [state, setState] = useState(/** @type {ReturnType<typeof useSearch>} */ ({ items: [] }));
	useEffect(() => {
		const searching = new AbortController();
		const { signal } = searching;
		/** @type {(items: Found[], cursor?: string) => Promise<void>} */
		const goOn = async (items, cursor) => {
			setState({ items, searching: true });
			const page = await call("GET", `search${queryString({ id, cursor })}`, { signal });
			const all = [...items, ...page.items];
			return page.next && all.length < MOST_FOUND
				? goOn(all, page.next)
				: setState({ items: all, next: page.next });
		};
		if (id) goOn([]).catch((problem) => signal.aborted || setState({ items: [], problem }));
		return () => searching.abort();
	}, [id, attempt]);
	return state;
}

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function FindPage({ query }) {
	const id = query.id?.trim() ?? "";
	const [attempt, setAttempt] = useState(0);
	const { items, next, searching, problem } = useSearch(id, attempt);
	const searchAgain = (/** @type {Event} */ event) => {
		event.preventDefault();
		setAttempt(attempt + 1);
	};
	const results = html`
		<${Table}
			live=${{ data: problem ? undefined : { items }, problem }}
			columns=${COLUMNS}
			query=${query}
		>
			${searching
				? null
				: html`
						<${Empty} title=${t("No waiting message has that id")}>
							${t("It may have been consumed.")}
						<//>
					`}
		<//>
	`;
	return html`
		<${Heading} title=${t("Find a message")} />
		<section class="card">
			<header>
				<form class="row" onSubmit=${searchAgain}>
					<${Search}
						label=${t("Message id or correlation id")}
						name="id"
						query=${query}
						autofocus
					/>
					<button disabled=${!id}>${t("Search again")}</button>
				</form>
			</header>
			${id
				? results
				: html`
						<${Empty} title=${t("Every queue and subscription is searched")}>
							${t("Give the broker's id, the producer's message id, or a correlation id.")}
						<//>
					`}
			${id &&
			(searching || next) &&
			html`
				<footer class="quiet" role="status">
					${searching ? t("Searching…") : t("There may be more; only the first are shown.")}
				</footer>
			`}
		</section>
	`;
}
