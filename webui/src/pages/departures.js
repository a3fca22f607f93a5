/** The Departures tab of a queue or a subscription: the messages that left it last, and how. */

import { ActorCell } from "../components/actor.js";
import { Cause } from "../components/cause.js";
import { DestinationLink, JobLink } from "../components/layout.js";
import { Badge, EmptyState } from "../components/notices.js";
import { Table } from "../components/table.js";
import { destinationPath } from "../lib/api.js";
import { exactTime, time } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { traceUrl } from "../lib/route.js";

const SHOWN_DEPARTURES = 50;

/**
 * @param {TraceEvent} departure
 * @returns {View}
 */
function wayOf({ event, to, job, cause }) {
	return html`
		<${Badge} state=${event} />
		${to && [" → ", html`<${DestinationLink} destination=${to} />`]}
		${job && [" · ", html`<${JobLink} id=${job} />`]}
		${cause && html`<div class="muted"><${Cause} cause=${cause} /></div>`}
	`;
}

/** @type {import("../components/table.js").Column<TraceEvent>[]} */
const COLUMNS = [
	{ title: t("Id"), cell: ({ id }) => html`<a href=${traceUrl(id)}>${id}</a>` },
	{
		title: t("Left"),
		className: "muted",
		cell: ({ at }) => html`<span title=${time(at)}>${exactTime(at)}</span>`,
	},
	{ title: t("How"), className: "wrap main", cell: wayOf },
	{ title: t("By"), className: "wrap name", cell: (it) => html`<${ActorCell} actor=${it} />` },
];

/**
 * @param {{enabled?: boolean, mode?: AttributeValue}} props `mode` is the attribute `trace`
 * @returns {View}
 */
function NoDepartures({ enabled, mode }) {
	if (enabled === false || mode === "off") {
		const name = html`<code>${enabled === false ? "trace.max_age_ms" : "trace"}</code>`;
		return html`
			<${EmptyState} title=${t("The trace is off")}>
				${t("With it, each message that leaves shows here. See {name}.", { name })}
			<//>
		`;
	}
	return html`
		<${EmptyState} title=${t("No recent departures")}>
			${mode === "all"
				? t("A message shows here when it is consumed, moved or deleted, or expires.")
				: t("A persistent message shows here when it is consumed, moved or deleted, or expires.")}
		<//>
	`;
}

/**
 * @param {{destination: DestinationRef, status: DestinationStatus}} props
 * @returns {View}
 */
export function DepartureList({ destination, status }) {
	/** @type {import("../lib/hooks.js").Live<Page<TraceEvent> & TraceReach>} */
	const live = useLive(
		destinationPath(destination, "/departures", { limit: SHOWN_DEPARTURES }),
		destination,
	);
	return html`
		<section class="card" aria-label=${t("Departures")}>
			<${Table}
				live=${live}
				columns=${COLUMNS}
				keyOf=${(/** @type {TraceEvent} */ it) => [it.id, it.event, it.at].join()}
			>
				<${NoDepartures} enabled=${live.data?.enabled} mode=${status.attributes?.trace} />
			<//>
			${live.data?.items.length
				? html`
						<footer class="muted">
							${t("These are the latest, newest first. An id leads to the message's trace.")}
						</footer>
					`
				: null}
		</section>
	`;
}
