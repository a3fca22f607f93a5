/** The columns that lists of destinations and of subscriptions share. */

import { count, duration, rate, size } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { Sparkline } from "./charts.js";
import { StatusBadge } from "./diagnosis.js";

/** @type {import("./table.js").Column<DestinationStatus>[]} */
export const STATUS_COLUMNS = [
	{
		title: t("State"),
		sort: "state",
		cell: (it) => html`<${StatusBadge} status=${it} />`,
	},
	{ title: t("Depth"), sort: "depth", className: "number", cell: (it) => count(it.depth) },
	{
		title: t("Last 5 minutes"),
		cell: (it) => html`<${Sparkline} values=${it.trend} />`,
	},
	{ title: t("In"), className: "number", cell: (it) => rate(it.rates.in) },
	{ title: t("Out"), className: "number", cell: (it) => rate(it.rates.out) },
	{ title: t("Size"), sort: "bytes", className: "number", cell: (it) => size(it.bytes) },
	{
		title: t("Oldest"),
		sort: "oldest_age_ms",
		className: "number",
		cell: (it) => duration(it.oldest_age_ms),
	},
	{
		title: t("Consumers"),
		sort: "consumers",
		className: "number",
		cell: (it) => count(it.consumers),
	},
];
