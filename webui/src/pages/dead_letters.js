/** The Dead letters page and tab, which group dead letters by origin and cause. */

import { Cause } from "../components/cause.js";
import { ActionButton } from "../components/dialog.js";
import { JobNotice } from "../components/job.js";
import { DestinationLink, Heading } from "../components/layout.js";
import { Badge, EmptyState } from "../components/notices.js";
import { actionsColumn, Table } from "../components/table.js";
import { CsvButton } from "../dialogs/downloads.js";
import { actions, filterQuery } from "../lib/actions.js";
import { destinationPath, queryString } from "../lib/api.js";
import { age, count, destinationName, messageCount } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { changeQuery, destinationUrl } from "../lib/route.js";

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
		return html`<span class="muted">${t("Its origin is gone")}</span>`;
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

/** @type {import("../components/table.js").Column<DeadLetters>[]} */
const COLUMNS = [
	{
		title: t("Origin"),
		className: "wrap name",
		cell: (it) => html`<${DestinationLink} destination=${it.origin} />`,
	},
	{
		title: t("Cause"),
		className: "wrap main",
		cell: (it) => html`
			<${Badge} state=${it.kind} />
			${" "}<${Cause} cause=${it.cause} />
		`,
	},
	{
		title: t("Messages"),
		cell: (it) => html`
			<a href=${destinationUrl(it.place) + queryString(filterQuery(filterOfGroup(it)))}>
				${t("{n} in {destination}", { n: count(it.count), destination: destinationName(it.place) })}
			</a>
		`,
	},
	{
		title: t("Latest"),
		className: "number",
		cell: (it) => it.last_at && t("{age} ago", { age: age(it.last_at) }),
	},
	actionsColumn(retryButton),
];

/**
 * @param {{destination?: DestinationRef}} props without a destination, the whole broker's dead
 *     letters are shown
 * @returns {View}
 */
export function DeadLetterGroups({ destination }) {
	/** @type {import("../lib/hooks.js").Live<Page<DeadLetters>>} */
	const live = useLive(
		destination ? destinationPath(destination, "/dead-letters") : "dead-letters",
		destination ?? true,
	);
	const others = live.data?.items.reduce((rest, group) => rest - group.count, live.data.total ?? 0);
	return html`
		<section class="card">
			<${Table}
				live=${live}
				columns=${COLUMNS}
				keyOf=${(/** @type {DeadLetters} */ it) => JSON.stringify([it.place, filterOfGroup(it)])}
			>
				<${EmptyState} title=${t("No dead letters")}>
					${t("A message that expires, or fails too often, shows here with its cause.")}
				<//>
			<//>
			${others
				? html`
						<footer class="muted">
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
