/** The Dead letters page and tab, which group dead letters by origin and cause. */

import { CsvButton } from "../dialogs/downloads.js";
import { actions, filterQuery } from "../lib/actions.js";
import { placePath, queryString } from "../lib/api.js";
import { age, count, messageCount, placeName } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { useLive } from "../lib/requests.js";
import { changeQuery, placeLink } from "../lib/route.js";
import { Cause } from "../parts/cause.js";
import { ActionButton } from "../parts/dialog.js";
import { JobNotice } from "../parts/job.js";
import { Heading, PlaceLink } from "../parts/layout.js";
import { Badge, Empty } from "../parts/notices.js";
import { actionsColumn, Table } from "../parts/table.js";

/**
 * @param {DeadLetters} group
 * @returns {Filter}
 */
function filterOfGroup({ origin, kind, cause }) {
	return { origin, kinds: [kind], cause: cause || undefined };
}

/**
 * @param {DeadLetters} group
 * @returns {View}
 */
function retryButton(group) {
	if (!group.origin_exists) {
		return html`<span class="quiet">${t("Its origin is gone")}</span>`;
	}
	const action = actions.job(group.place, "retry", {
		filter: filterOfGroup(group),
		mark: group.mark,
	});
	return html`
		<${ActionButton}
			action=${action}
			onDone=${(/** @type {Job} */ job) => changeQuery({ job: job.id })}
		>
			${t("Retry")}
		<//>
	`;
}

/** @type {import("../parts/table.js").Column<DeadLetters>[]} */
const COLUMNS = [
	{
		title: t("Origin"),
		style: "wraps name",
		cell: (it) => html`<${PlaceLink} place=${it.origin} />`,
	},
	{
		title: t("Cause"),
		style: "wraps most",
		cell: (it) => html`
			<${Badge} state=${it.kind} />
			${" "}<${Cause} cause=${it.cause} />
		`,
	},
	{
		title: t("Messages"),
		cell: (it) => html`
			<a href=${placeLink(it.place) + queryString(filterQuery(filterOfGroup(it)))}>
				${t("{n} in {place}", { n: count(it.count), place: placeName(it.place) })}
			</a>
		`,
	},
	{
		title: t("Latest"),
		style: "number",
		cell: (it) => it.last_at && t("{age} ago", { age: age(it.last_at) }),
	},
	actionsColumn(retryButton),
];

/**
 * @param {{place?: DestinationRef}} props without a destination, the whole broker's dead letters
 *     are shown
 * @returns {View}
 */
export function DeadLetterGroups({ place }) {
	/** @type {import("../lib/requests.js").Live<Page<DeadLetters>>} */
	const live = useLive(place ? placePath(place, "/dead-letters") : "dead-letters", place ?? true);
	const others = live.data?.items.reduce((rest, group) => rest - group.count, live.data.total ?? 0);
	return html`
		<section class="card">
			<${Table}
				live=${live}
				columns=${COLUMNS}
				keyOf=${(/** @type {DeadLetters} */ it) => JSON.stringify([it.place, filterOfGroup(it)])}
			>
				<${Empty} title=${t("No dead letters")}>
					${t("A message that expires, or fails too often, shows here with its cause.")}
				<//>
			<//>
			${others
				? html`
						<footer class="quiet">
							${t("{messages} more have other causes.", { messages: messageCount(others) })}
						</footer>
					`
				: null}
		</section>
	`;
}

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function DeadLettersPage({ query: { job } }) {
	return html`
		<${Heading} title=${t("Dead letters")}>
			<${CsvButton} action=${actions.csv("dead-letters", "dead-letter list")} />
		<//>
		${job && html`<${JobNotice} key=${job} id=${job} />`}
		<${DeadLetterGroups} />
	`;
}
