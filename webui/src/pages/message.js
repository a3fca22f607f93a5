/** The page of one message, waiting or retained: its body, headers, properties and history. */

import { useMemo, useState } from "preact/hooks";
import { actorDetails, actorName } from "../components/actor.js";
import { Cause } from "../components/cause.js";
import { DialogButton } from "../components/dialog.js";
import { Select } from "../components/fields.js";
import { showJob } from "../components/job.js";
import { Card, DestinationLink, Heading, KeyValues } from "../components/layout.js";
import { Badge, EmptyState, ProblemNotice } from "../components/notices.js";
import { RepairButtons } from "../dialogs/repairs.js";
import { RetainedButtons } from "../dialogs/retained.js";
import { EditDialog } from "../dialogs/send.js";
import { destinationPath, urlOf } from "../lib/api.js";
import { bytesOf, CHARSETS, hexDump, indented, SHOWN_BODY_BYTES } from "../lib/bodies.js";
import { count, size, time } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { visibleName } from "../lib/names.js";
import { typeOfProperty } from "../lib/properties.js";
import { destinationUrl, linkWith, traceUrl } from "../lib/route.js";
import { breadcrumbsOf } from "./destination.js";

/** @type {Record<string, string>} */
const BODY_TYPES = {
	bytes: t("Bytes"),
	text: t("Text"),
	map: t("Map, shown as JSON"),
	stream: t("Stream, shown as JSON"),
	object: t("Java object, shown as bytes"),
	none: t("none"),
};

/**
 * @param {{message: Message, download: string}} props
 * @returns {View}
 */
function Body({ message, download }) {
	const bytes = useMemo(() => bytesOf(message), [message.body, message.body_base64]);
	const isRendered = message.body_type === "map" || message.body_type === "stream";
	const known = CHARSETS.find((it) => it.toLowerCase() === message.charset?.toLowerCase());
	const declared = known ?? (message.body_text === undefined ? undefined : message.charset);
	const charsets = [...new Set([...CHARSETS, declared ?? "UTF-8"])];
	const [chosen, setChosen] = useState("");
	const charset = charsets.includes(chosen) ? chosen : (declared ?? "UTF-8");
	const [view, setView] = useState(message.body === undefined && !declared ? "hex" : "formatted");
	const text = useMemo(() => {
		if (view === "hex") return hexDump(bytes);
		const byBroker = charset === declared ? message.body_text : undefined;
		const decoded = byBroker ?? new TextDecoder(charset).decode(bytes);
		return (view === "formatted" && indented(decoded)) || decoded;
	}, [bytes, view, charset, declared]);
	const views = [
		["formatted", t("Formatted")],
		["plain", t("As it is")],
		...(isRendered ? [] : [["hex", t("Hex")]]),
	];
	const choose = (/** @type {string} */ name) => {
		setChosen(name);
		if (view === "hex") setView("formatted");
	};
	const tools = html`
		<${Select} label=${t("View")} value=${view} options=${views} set=${setView} />
		${!isRendered &&
		html`
			<${Select}
				label=${t("Character set")}
				value=${charset}
				options=${charsets.map((it) => [it, it])}
				set=${choose}
			/>
		`}
		<a class="button" href=${download} download="message-${message.id}">${t("Download")}</a>
	`;
	return html`
		<${Card} title=${t("Body")} tools=${tools}>
			${text
				? html`<pre class="card-body ${view}" tabindex="0">${text}</pre>`
				: html`
						<${EmptyState}
							title=${message.damaged ? t("Damaged in the store") : t("The body is empty")}
						/>
					`}
			${message.body_truncated &&
			html`
				<footer class="muted">
					${t("This is the first {part} of {whole}.", {
						part: size(SHOWN_BODY_BYTES),
						whole: size(message.body_bytes),
					})}
				</footer>
			`}
		<//>
	`;
}

/**
 * @param {Message} message
 * @returns {[string, View][]}
 */
function headersOf(message) {
	const n = count(message.delivery_count);
	return [
		[t("Topic"), message.topic],
		[t("Priority"), message.priority],
		[t("Deliveries"), message.redelivered ? t("{n}, flagged as redelivered", { n }) : n],
		[t("Body"), message.body_type && BODY_TYPES[message.body_type]],
		[t("Size"), size(message.body_bytes)],
		[t("Persistent"), message.persistent ? t("Yes") : t("No")],
		[t("Due"), message.deliver_at && time(message.deliver_at)],
		[t("Expires"), message.expires_at && time(message.expires_at)],
		[t("Message id"), message.message_id],
		[
			t("Correlation id"),
			message.correlation_id &&
				html`<a href=${traceUrl(message.correlation_id)}>${message.correlation_id}</a>`,
		],
		[t("Type"), message.type],
		[t("Content type"), message.content_type],
		[
			t("Reply to"),
			message.reply_to && html`<${DestinationLink} destination=${message.reply_to} />`,
		],
	];
}

/**
 * @param {Message} message
 * @returns {[string, View][]} oldest first
 */
function historyOf({ sent_at: sentAt, arrived_at: arrivedAt, history, edited }) {
	const hops = history.map(({ at, from, way: kind }) => {
		const values = {
			destination: html`<${DestinationLink} destination=${from} />`,
		};
		/** @type {Record<string, View>} */
		const words = {
			moved: t("Moved from {destination}", values),
			copied: t("Copied from {destination}", values),
			retried: t("Retried from {destination}", values),
			dead_lettered: t("Dead-lettered in {destination}", values),
			replayed: t("Replayed from {destination}", values),
		};
		return { at, what: words[kind] };
	});
	const original = html`<a href=${linkWith({ original: true })}>${t("See the original")}</a>`;
	const steps = [
		{ at: sentAt, what: t("Sent") },
		...hops,
		{ at: arrivedAt, what: t("Arrived here") },
	];
	if (edited)
		steps.push({
			at: edited.at,
			what: html`${t("Edited by {user}.", { user: edited.by })} ${original}`,
		});
	return steps
		.filter((step) => step.at)
		.sort((a, b) => `${a.at}`.localeCompare(`${b.at}`))
		.map(({ at, what }) => [time(`${at}`), what]);
}

/**
 * @param {{id: string}} props
 * @returns {View}
 */
function TraceLink({ id }) {
	return html`<a class="button" href=${traceUrl(id)}>${t("See its trace")}</a>`;
}

/**
 * @param {{message: Message}} props
 * @returns {View}
 */
function Details({ message }) {
	const properties = Object.entries(message.properties ?? {}).map(([name, value]) => [
		visibleName(name),
		html`
			<code>${typeof value === "string" ? JSON.stringify(value) : `${value}`}</code>${" "}
			<span class="muted">${typeOfProperty(message, name)}</span>
		`,
	]);
	return html`
		<div class="stack">
			<${Card} title=${t("Headers")}><${KeyValues} items=${headersOf(message)} /><//>
			${properties.length > 0 &&
			html`<${Card} title=${t("Properties")}><${KeyValues} items=${properties} /><//>`}
			<${Card} title=${t("History")} tools=${html`<${TraceLink} id=${message.id} />`}>
				<${KeyValues} items=${historyOf(message)} />
			<//>
		</div>
	`;
}

/**
 * @param {{destination: DestinationRef, message: Message}} props
 * @returns {View}
 */
function MessageButtons({ destination, message }) {
	return html`
		<${DialogButton} dialog=${EditDialog} destination=${destination} message=${message}>
			${t("Edit and resend…")}
		<//>
		<${RepairButtons}
			destination=${destination}
			filter=${{ ids: [message.id] }}
			retriable=${Boolean(message.origin)}
			delayed=${/scheduled|retrying/.test(message.state)}
			onStart=${(/** @type {Job} */ job) => showJob(destination, job)}
		/>
	`;
}

/**
 * @param {{destination: DestinationRef, id: string, query: Record<string, string>}} props
 * @returns {View}
 */
export function MessagePage({ destination, id, query: { original } }) {
	const path = `/messages/${encodeURIComponent(id)}`;
	/** @type {import("../lib/hooks.js").Live<Message>} */
	const { data, problem, stale } = useLive(
		destinationPath(destination, path, { original, max_body_bytes: SHOWN_BODY_BYTES }),
		destination,
	);
	const message = stale ? undefined : data;
	const parentTitle = visibleName(destination.subscription ?? destination.name);
	const up = html`<a href=${destinationUrl(destination)}>${parentTitle}</a>`;

	return html`
		<${Heading}
			title=${t("Message {id}", { id })}
			breadcrumbs=${[...breadcrumbsOf(destination), up]}
			badge=${message && html`<${Badge} state=${message.state} />`}
		>
			${message &&
			!original && html`<${MessageButtons} destination=${destination} message=${message} />`}
		<//>
		<${ProblemNotice} problem=${problem} />
		${problem?.code === "not_found" && html`<div><${TraceLink} id=${id} /></div>`}
		${original &&
		html`
			<p class="notice info">
				${t("This is the message as its producer sent it.")}${" "}
				<a href=${linkWith({ original: null })}>${t("See it as it is now")}</a>
			</p>
		`}
		${message?.origin &&
		html`
			<div class="notice warn">
				${t("{kind} in {destination}: {cause}", {
					kind: html`<strong>${label(message.kind)}</strong>`,
					destination: html`<${DestinationLink} destination=${message.origin} />`,
					cause: html`<${Cause} cause=${message.cause} />`,
				})}
			</div>
		`}
		${message &&
		html`
			<div class="columns">
				<${Body}
					message=${message}
					download=${urlOf(destinationPath(destination, `${path}/body`, { original }))}
				/>
				<${Details} message=${message} />
			</div>
		`}
	`;
}

/**
 * @param {{message: KeptMessage}} props
 * @returns {View}
 */
function DepartureNotice({ message: { left_at: at, consumer } }) {
	const details = consumer && actorDetails(consumer);
	return html`
		<p class="notice info">
			${t("This message left at {time}, and is retained.", { time: time(at) })}${" "}
			${consumer && t("Its consumer was {who}.", { who: actorName(consumer) })}
			${details && ` (${details})`}
		</p>
	`;
}

/**
 * @param {{destination: DestinationRef, id: string}} props
 * @returns {View}
 */
export function RetainedMessagePage({ destination, id }) {
	const path = `/retained/${encodeURIComponent(id)}`;
	/** @type {import("../lib/hooks.js").Live<KeptMessage>} */
	const { data: message, problem } = useLive(
		destinationPath(destination, path, { max_body_bytes: SHOWN_BODY_BYTES }),
	);
	const url = destinationUrl(destination);
	const breadcrumbs = [
		...breadcrumbsOf(destination),
		html`<a href=${url}>${visibleName(destination.subscription ?? destination.name)}</a>`,
		html`<a href="${url}?tab=retained">${t("Retained")}</a>`,
	];
	return html`
		<${Heading}
			title=${t("Message {id}", { id })}
			breadcrumbs=${breadcrumbs}
			badge=${message && html`<${Badge} state=${message.left_by} />`}
		>
			${message &&
			html`
				<${RetainedButtons}
					destination=${destination}
					filter=${{ ids: [message.id] }}
					onStart=${(/** @type {Job} */ job) => showJob(destination, job)}
				/>
			`}
		<//>
		<${ProblemNotice} problem=${problem} />
		${message &&
		html`
			<${DepartureNotice} message=${message} />
			<div class="columns">
				<${Body}
					message=${message}
					download=${urlOf(destinationPath(destination, `${path}/body`))}
				/>
				<${Details} message=${message} />
			</div>
		`}
	`;
}
