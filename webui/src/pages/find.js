/** The Find a message page, which searches every destination and the trace for an id. */

import { useEffect, useState } from "preact/hooks";
import { QuerySearch } from "../components/fields.js";
import { DestinationLink, Heading } from "../components/layout.js";
import { Badge, EmptyState, ProblemNotice } from "../components/notices.js";
import { Table } from "../components/table.js";
import { Timeline } from "../components/timeline.js";
import { call, queryString } from "../lib/api.js";
import { age, time } from "../lib/format.js";
import { usePreview } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { conversationsOf, journeysOf } from "../lib/journeys.js";
import { t } from "../lib/language.js";
import { destinationUrl } from "../lib/route.js";
import { readTrace } from "../lib/trace.js";

/** @typedef {import("../lib/trace.js").Trace} Trace */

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
 * @param {Trace} trace
 * @returns {string} how far back the trace reaches, or that it is off
 */
function reachOf({ enabled, since }) {
	if (!enabled) return t("The trace is off, so messages that have left cannot be found.");
	return since
		? t("The trace reaches back to {time}.", { time: time(since) })
		: t("The trace has recorded nothing yet.");
}

/**
 * @param {{trace?: Trace}} props
 * @returns {View}
 */
function NothingFound({ trace }) {
	if (!trace?.enabled) {
		return html`
			<${EmptyState} title=${t("No waiting message has that id")}>${trace && reachOf(trace)}<//>
		`;
	}
	return html`
		<${EmptyState} title=${t("No message with that id is waiting, or in the trace")}>
			${reachOf(trace)}${" "}${t("By default it leaves out messages that are not persistent.")}
		<//>
	`;
}

/**
 * @param {string} id
 * @param {import("../lib/journeys.js").Conversation[]} conversations
 * @returns {boolean} whether it matched one as the broker's id, and another as a producer's
 */
function isAmbiguous(id, conversations) {
	const own = conversations.find(({ journeys }) => journeys.some((it) => it.id === id));
	const others = conversations.flatMap((it) => (own && it !== own ? it.journeys : []));
	return others.some((it) => it.messageId === id || it.correlationId === id);
}

/**
 * @param {{id: string, trace: Trace, hits: SearchHit[]}} props
 * @returns {View}
 */
function Timelines({ id, trace, hits }) {
	const journeys = journeysOf(trace.items);
	const conversations = conversationsOf(journeys);
	const isUntraced = (/** @type {SearchHit} */ hit) => !journeys.some((it) => it.id === hit.id);
	const isPartial = journeys.some((it) => it.startsMidway) || hits.some(isUntraced);
	return html`
		${isPartial &&
		html`
			<p class="notice info">${t("Part of the story is not in the trace.")} ${reachOf(trace)}</p>
		`}
		${trace.damaged &&
		html`<p class="notice bad">${t("Part of the trace is damaged, so events may be missing.")}</p>`}
		${trace.truncated &&
		html`
			<p class="notice warn">
				${t(
					"That id has too many messages or events. The newest messages are shown, and steps may be missing from the middle.",
				)}
			</p>
		`}
		${isAmbiguous(id, conversations) &&
		html`
			<p class="notice info">
				${t("{id} is the broker's id of one message, and a producer's id of unrelated ones.", {
					id,
				})}
			</p>
		`}
		${conversations.map((it) => html`<${Timeline} key=${it.journeys[0].id} conversation=${it} />`)}
	`;
}

/**
 * @param {{search: ReturnType<typeof useSearch>, trace: import("../lib/hooks.js").Live<Trace>}}
 *     props
 * @returns {View}
 */
function WaitingMessages({ search: { items, next, searching, problem }, trace }) {
	const isBusy = searching || (!trace.data && !trace.problem);
	return html`
		<${Table} live=${{ data: problem ? undefined : { items }, problem }} columns=${COLUMNS}>
			${!isBusy && !trace.data?.items.length && html`<${NothingFound} trace=${trace.data} />`}
		<//>
		${(isBusy || next) &&
		html`
			<footer class="muted" role="status">
				${isBusy ? t("Searching…") : t("There may be more; only the first are shown.")}
			</footer>
		`}
	`;
}

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function FindPage({ query }) {
	const id = query.id?.trim() ?? "";
	const [attempt, setAttempt] = useState(0);
	const search = useSearch(id, attempt);
	const trace = usePreview(id ? [id, attempt] : null, (signal) => readTrace(id, signal));
	const searchAgain = (/** @type {Event} */ event) => {
		event.preventDefault();
		setAttempt(attempt + 1);
	};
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
				? html`<${WaitingMessages} search=${search} trace=${trace} />`
				: html`
						<${EmptyState} title=${t("Find a message that is waiting, or one that has gone")}>
							${t("Give the broker's id, the producer's message id, or a correlation id.")}
						<//>
					`}
		</section>
		<${ProblemNotice} problem=${trace.problem} />
		${trace.data && html`<${Timelines} id=${id} trace=${trace.data} hits=${search.items} />`}
	`;
}
