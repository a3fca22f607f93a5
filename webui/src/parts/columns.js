/** The columns that lists of destinations and of subscriptions share. */

import { count, duration, size } from "../lib/format.js";
import { html } from "../lib/html.js";
import { Badge } from "./notices.js";

/** @type {import("./table.js").Column<Holder>[]} */
export const HOLDER_COLUMNS = [
	{ title: "State", sort: "state", cell: (it) => html`<${Badge} state=${it.state} />` },
	{ title: "Depth", sort: "depth", style: "number", cell: (it) => count(it.depth) },
	{ title: "Size", sort: "bytes", style: "number", cell: (it) => size(it.bytes) },
	{
		title: "Oldest",
		sort: "oldest_age_ms",
		style: "number",
		cell: (it) => duration(it.oldest_age_ms),
	},
	{ title: "Consumers", sort: "consumers", style: "number", cell: (it) => count(it.consumers) },
];
