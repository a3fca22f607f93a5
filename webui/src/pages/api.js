/** The API reference page, generated from the broker's OpenAPI document. */

import { useState } from "preact/hooks";
import { call, urlOf } from "../lib/api.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { usePreview } from "../lib/requests.js";
import { theReader } from "../lib/rights.js";
import { asCurl } from "../lib/shell_words.js";
import { Snippet } from "../parts/copy_as.js";
import { Search } from "../parts/fields.js";
import { Card, Facts, Heading } from "../parts/layout.js";
import { ProblemNotice } from "../parts/notices.js";

/** @typedef {Record<string, any>} Schema */

/** The tags that get their own card. The rest have a route or two each, and go under "broker". */
const GROUPED =
	/^(queues|topics|policies|jobs|connections|transactions|factories|bridges|nodes|session)$/;

/**
 * @param {string} text with code between backticks
 * @returns {View}
 */
function prose(text = "") {
	return text.split("`").map((part, index) =>
		index % 2
			? html`<code>${part}</code>`
			: part,
	);
}

/**
 * @param {Schema} schema
 * @param {Record<string, Schema>} shapes
 * @returns {Schema}
 */
function resolved(schema, shapes) {
	return shapes[schema.$ref?.split("/").pop()] ?? schema;
}

/**
 * @param {Schema} schema
 * @param {Record<string, Schema>} shapes
 * @returns {string}
 */
function typeText(schema, shapes) {
	const words = resolved(schema, shapes).enum;
	if (words) return words.join(" | ");
	if (schema.anyOf) {
		return schema.anyOf.map((/** @type {Schema} */ it) => typeText(it, shapes)).join(" | ");
	}
	if (schema.items) return `[${typeText(schema.items, shapes)}]`;
	return schema.$ref?.split("/").pop() ?? schema.format ?? schema.type ?? "any";
}

/**
 * @param {{title: string, fields: [string, Schema][], shapes: Record<string, Schema>}} props
 * @returns {View}
 */
function Fields({ title, fields, shapes }) {
	if (!fields.length) return null;
	const items = fields.map(([name, schema]) => [
		html`<code>${name}</code>`,
		html`
			<code class="quiet">${typeText(schema, shapes)}</code>
			${" "}${prose(schema.description)}
		`,
	]);
	return html`
		<div>
			<h3>${title}</h3>
			<div lang="en"><${Facts} items=${items} /></div>
		</div>
	`;
}

/**
 * @param {Schema | undefined} holder a request body or a response
 * @param {Record<string, Schema>} shapes
 * @returns {[string, Schema][]}
 */
function fieldsOf(holder, shapes) {
	const schema = Object.values(holder?.content ?? {})[0]?.schema ?? {};
	return Object.entries(resolved(schema.anyOf?.[0] ?? schema, shapes).properties ?? {});
}

/**
 * A collapsed entry, whose contents are rendered only once it is opened.
 * @param {{summary: View, children: () => View}} props
 * @returns {View}
 */
function Entry({ summary, children }) {
	const [opened, setOpened] = useState(false);
	return html`
		<details class="entry" onToggle=${() => setOpened(true)}>
			<summary lang="en">${summary}</summary>
			${opened && html`<div class="stack">${children()}</div>`}
		</details>
	`;
}

/**
 * @param {{method: string, path: string, operation: Schema, shapes: Record<string, Schema>}} props
 * @returns {View}
 */
function Operation({ method, path, operation, shapes }) {
	const parameters = operation.parameters.map((/** @type {Schema} */ it) => [
		it.name,
		{ ...it.schema, description: it.description },
	]);
	const [, answer] =
		Object.entries(operation.responses).find(([status]) => status.startsWith("2")) ?? [];
	const curl = asCurl(
		{ method, path, command: "", body: operation.requestBody && {} },
		theReader().user,
	);
	const summary = html`
		<span class="badge ${{ GET: "info", DELETE: "bad" }[method] ?? "warn"}">${method}</span>${" "}
		<code>${path.replace("/api/v1/", "")}</code>${" "}
		<span class="quiet">${prose(operation.summary)}</span>
	`;
	const contents = () => html`
		<${Fields} title=${t("Parameters")} fields=${parameters} shapes=${shapes} />
		<${Fields}
			title=${t("Request")}
			fields=${fieldsOf(operation.requestBody, shapes)}
			shapes=${shapes}
		/>
		<${Fields} title=${t("Answer")} fields=${fieldsOf(answer, shapes)} shapes=${shapes} />
		<${Snippet} title=${t("Copy as curl")} text=${curl} />
	`;
	return html`<${Entry} summary=${summary}>${contents}<//>`;
}

/**
 * @param {{name: string, shapes: Record<string, Schema>}} props
 * @returns {View}
 */
function ObjectEntry({ name, shapes }) {
	const fields = Object.entries(shapes[name].properties);
	const contents = () => html`<${Fields} title=${t("Fields")} fields=${fields} shapes=${shapes} />`;
	return html`<${Entry} summary=${html`<code>${name}</code>`}>${contents}<//>`;
}

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function ApiPage({ query }) {
	/** @type {import("../lib/requests.js").Live<Schema>} */
	const { data: api, problem } = usePreview("once", (signal) =>
		call("GET", "openapi.json", { signal }),
	);
	const shapes = api?.components.schemas ?? {};
	const wanted = (/** @type {string} */ text) =>
		text.toLowerCase().includes(query.q?.toLowerCase() ?? "");
	const operations = Object.entries(api?.paths ?? {})
		.flatMap(([path, methods]) =>
			Object.entries(methods).map(([method, operation]) => ({
				method: method.toUpperCase(),
				path,
				operation,
			})),
		)
		.filter(({ method, path, operation }) =>
			wanted(`${method} ${path} ${operation.summary}`),
		);
	const tagOf = (/** @type {Schema} */ { tags: [tag] }) => (GROUPED.test(tag) ? tag : "broker");
	const tags = [...new Set(operations.map(({ operation }) => tagOf(operation)))];
	const objects = Object.entries(shapes).filter(
		([name, shape]) => shape.properties && wanted(name),
	);

	return html`
		<${Heading} title=${t("API reference")}>
			<a class="button" href=${urlOf("openapi.json")} download="openapi.json">openapi.json</a>
		<//>
		<p>
			${t(
				"The console uses nothing but these routes, which are under {prefix}. Log in with Basic, or with a Bearer token.",
				{
					prefix: html`<code>/api/v1</code>`,
				},
			)}
		</p>
		<div class="row"><${Search} label=${t("Search the routes")} name="q" query=${query} /></div>
		<${ProblemNotice} problem=${problem} />
		${tags.map(
			(tag) => html`
				<${Card} key=${tag} title=${tag}>
					${operations
						.filter(({ operation }) => tagOf(operation) === tag)
						.map(
							(it) => html`
								<${Operation} key=${it.operation.operationId} ...${it} shapes=${shapes} />
							`,
						)}
				<//>
			`,
		)}
		${objects.length > 0 &&
		html`
			<${Card} title=${t("Objects")}>
				${objects.map(
					([name]) => html`<${ObjectEntry} key=${name} name=${name} shapes=${shapes} />`,
				)}
			<//>
		`}
	`;
}
