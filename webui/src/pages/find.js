/** The Find a message page, which searches every destination for an id. */

import { useEffect, useState } from "preact/hooks";
import { QuerySearch } from "../components/fields.js";
import { DestinationLink, Heading } from "../components/layout.js";
import { Badge, EmptyState } from "../components/notices.js";
import { Table } from "../components/table.js";
import { call, queryString } from "../lib/api.js";
import { age } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { destinationUrl } from "../lib/route.js";

const MAX_RESULTS = 200;

/** @type {import("../components/table.js").Column<SearchHit>[]} */
const COLUMNS = [
	{
		title: t("Id"),
		cell: (it) => html`<a href="${destinationUrl(it.place)}/messages/${it.id}">${it.id}</a>`,
	},
	{
		title: t("Where"),
		className: "wrap name",
		cell: (it) => html`<${DestinationLink} destination=${it.place} />`,
	},
	{
		title: t("State"),
		cell: (it) => html`<${Badge} state=${it.kind === "normal" ? it.state : it.kind} />`,
	},
	{ title: t("Message id"), className: "truncate", cell: (it) => it.message_id ?? "–" },
	{ title: t("Correlation id"), className: "truncate", cell: (it) => it.correlation_id ?? "–" },
	{ title: t("Age"), className: "number", cell: (it) => age(it.arrived_at) },
];

/**
 * Follows the search's pages, and returns the matches found so far.
 * @param {string} id
 * @param {number} attempt a change of this value repeats the search
 * @returns {{items: SearchHit[], next?: string | null, searching?: boolean, problem?: Error}}
 */
function useSearch(id, attempt) {
	const [state, setState] = useState(/** @type {ReturnType<typeof useSearch>} */ ({ items: [] }));
	useEffect(() => {
		const searching = new AbortController();
		const { signal } = searching;
		/** @type {(items: SearchHit[], cursor?: string) => Promise<void>} */
		const fetchFrom = async (items, cursor) => {
			setState({ items, searching: true });
			const page = await call("GET", `search${queryString({ id, cursor })}`, { signal });
			const all = [...items, ...page.items];
			return page.next && all.length < MAX_RESULTS
				? fetchFrom(all, page.next)
				: setState({ items: all, next: page.next });
		};
		if (id) fetchFrom([]).catch((problem) => signal.aborted || setState({ items: [], problem }));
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
						<${EmptyState} title=${t("No waiting message has that id")}>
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
					<${QuerySearch}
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
						<${EmptyState} title=${t("Every queue and subscription is searched")}>
							${t("Give the broker's id, the producer's message id, or a correlation id.")}
						<//>
					`}
			${id &&
			(searching || next) &&
			html`
				<footer class="muted" role="status">
					${searching ? t("Searching…") : t("There may be more; only the first are shown.")}
				</footer>
			`}
		</section>
	`;
}
