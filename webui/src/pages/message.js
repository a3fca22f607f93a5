/** One message: its body, headers, properties and history. */

import { useMemo, useState } from "preact/hooks";
import { RepairButtons } from "../dialogs/repairs.js";
import { placePath, urlOf } from "../lib/api.js";
import { count, hexDump, indentedJson, label, size, time } from "../lib/format.js";
import { html } from "../lib/html.js";
import { useLive } from "../lib/requests.js";
import { placeLink } from "../lib/route.js";
import { Choice } from "../parts/fields.js";
import { Card, Facts, Heading, PlaceLink } from "../parts/layout.js";
import { Badge, Empty, ProblemNotice } from "../parts/notices.js";
import { crumbsOf } from "./place.js";

const SHOWN_BODY_BYTES = 256 * 1024;

/** @type {Record<string, string>} */
const BODY_TYPES = {
	bytes: "Bytes",
	text: "Text",
	map: "Map, shown as JSON",
	stream: "Stream, shown as JSON",
	object: "Java object, shown as bytes",
	none: "None",
};

/**
 * @param {{message: Message, download: string}} props
 * @returns {View}
 */
function Body({ message, download }) {
	const { body, body_base64: base64 } = message;
	const [indent, setIndent] = useState(true);
	const indented = useMemo(() => body && indentedJson(body), [body]);
	const text = useMemo(() => body ?? hexDump(base64 ?? ""), [body, base64]);
	const tools = html`
		${indented && html`<${Choice} label="Indent JSON" checked=${indent} set=${setIndent} />`}
		<a class="button" href=${download} download="message-${message.id}">Download</a>
	`;
	return html`<${Card} title="Body" tools=${tools}>
		${text
			? html`<pre class="inside" tabindex="0">${(indent && indented) || text}</pre>`
			: html`<${Empty} title=${message.damaged ? "Damaged in the store" : "The body is empty"} />`}
		${message.body_truncated &&
		html`<footer class="quiet">
			This is the first ${size(SHOWN_BODY_BYTES)} of ${size(message.body_bytes)}.
		</footer>`}
	<//>`;
}

/**
 * @param {Message} message
 * @returns {[string, View][]}
 */
function headersOf(message) {
	const again = message.redelivered ? ", flagged as redelivered" : "";
	return [
		["Priority", message.priority],
		["Deliveries", count(message.delivery_count) + again],
		["Body", message.body_type && BODY_TYPES[message.body_type]],
		["Size", size(message.body_bytes)],
		["Persistent", message.persistent ? "Yes" : "No"],
		["Arrived", time(message.arrived_at)],
		["Due", message.deliver_at && time(message.deliver_at)],
		["Expires", message.expires_at && time(message.expires_at)],
		["Message id", message.message_id],
		["Correlation id", message.correlation_id],
		["Type", message.type],
		["Content type", message.content_type],
		["Reply to", message.reply_to && html`<${PlaceLink} place=${message.reply_to} />`],
	];
}

/**
 * @param {{message: Message}} props
 * @returns {View}
 */
function Details({ message }) {
	const properties = Object.entries(message.properties ?? {}).map(([name, value]) => [
		name,
		html`<code>${JSON.stringify(value)}</code>`,
	]);
	const hops = message.history.map(({ at, from }) => [
		time(at),
		html`Left <${PlaceLink} place=${from} />`,
	]);
	return html`<div class="stack">
		<${Card} title="Headers"><${Facts} items=${headersOf(message)} /><//>
		${properties.length > 0 &&
		html`<${Card} title="Properties"><${Facts} items=${properties} /><//>`}
		${hops.length > 0 && html`<${Card} title="History"><${Facts} items=${hops} /><//>`}
	</div>`;
}

/**
 * @param {{place: Place, id: string}} props
 * @returns {View}
 */
export function MessagePage({ place, id }) {
	const path = `/messages/${encodeURIComponent(id)}`;
	/** @type {{data?: Message, problem?: Error}} */
	const { data: message, problem } = useLive(
		placePath(place, path, { max_body_bytes: SHOWN_BODY_BYTES }),
	);
	const up = html`<a href=${placeLink(place)}>${place.subscription ?? place.name}</a>`;
	/** @param {Job} job */
	const onStart = (job) => {
		location.hash = `${placeLink(place)}?job=${job.id}`;
	};

	return html`<${Heading}
			title="Message ${id}"
			crumbs=${[...crumbsOf(place), up]}
			badge=${message && html`<${Badge} state=${message.state} />`}
		>
			${message &&
			html`<${RepairButtons} place=${place} filter=${{ ids: [id] }} onStart=${onStart} />`}
		<//>
		<${ProblemNotice} problem=${problem} />
		${message?.origin &&
		html`<p class="notice warn">
			<strong>${label(message.kind)}</strong> in <${PlaceLink} place=${message.origin} />:${" "}
			${message.cause}
		</p>`}
		${message &&
		html`<div class="columns">
			<${Body} message=${message} download=${urlOf(placePath(place, `${path}/body`))} />
			<${Details} message=${message} />
		</div>`}`;
}
