/** The API reference page, generated from the broker's OpenAPI document. */

import { useState } from "preact/hooks";
import { Snippet } from "../components/copy_as.js";
import { QuerySearch } from "../components/fields.js";
import { Card, Heading, KeyValues } from "../components/layout.js";
import { ProblemNotice } from "../components/notices.js";
import { call, urlOf } from "../lib/api.js";
import { usePreview } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { currentSession } from "../lib/rights.js";
import { asCurl } from "../lib/shell_commands.js";

/** @typedef {Record<string, any>} Schema */

/** The tags that get their own card. The rest have a route or two each, and go under "broker". */
const GROUPED =
	/^(queues|topics|policies|jobs|connections|transactions|factories|bridges|alerts|nodes|session)$/;

/**
 * @param {string} text with code between backticks
 * @returns {View}
 */
function withCodeSpans(text = "") {
	return text.split("`").map((part, index) =>
		index % 2
			? html`<code>${part}</code>`
			: part,
	);
}

/**
 * @param {Schema} schema
 * @param {Record<string, Schema>} schemas
 * @returns {Schema}
 */
function resolved(schema, schemas) {
	return schemas[schema.$ref?.split("/").pop()] ?? schema;
}

/**
 * @param {Schema} schema
 * @param {Record<string, Schema>} schemas
 * @returns {string}
 */
function typeText(schema, schemas) {
	const words = resolved(schema, schemas).enum;
	if (words) return words.join(" | ");
	if (schema.anyOf) {
		return schema.anyOf.map((/** @type {Schema} */ it) => typeText(it, schemas)).join(" | ");
	}
	if (schema.items) return `[${typeText(schema.items, schemas)}]`;
	return schema.$ref?.split("/").pop() ?? schema.format ?? schema.type ?? "any";
}

/**
 * @param {{title: string, fields: [string, Schema][], schemas: Record<string, Schema>}} props
 * @returns {View}
 */
function Fields({ title, fields, schemas }) {
	if (!fields.length) return null;
	const items = fields.map(([name, schema]) => [
		html`<code>${name}</code>`,
		html`
			<code class="muted">${typeText(schema, schemas)}</code>
			${" "}${withCodeSpans(schema.description)}
		`,
	]);
	return html`
		<div>
			<h3>${title}</h3>
			<div lang="en"><${KeyValues} items=${items} /></div>
		</div>
	`;
}

/**
 * @param {Schema | undefined} message a request body or a response
 * @param {Record<string, Schema>} schemas
 * @returns {[string, Schema][]}
 */
function fieldsOf(message, schemas) {
	const schema = Object.values(message?.content ?? {})[0]?.schema ?? {};
	return Object.entries(resolved(schema.anyOf?.[0] ?? schema, schemas).properties ?? {});
}

/**
 * A collapsed entry, whose contents are rendered only once it is opened.
 * @param {{summary: View, children: () => View}} props
 * @returns {View}
 */
function ApiEntry({ summary, children }) {
	const [opened, setOpened] = useState(false);
	return html`
		<details class="api-entry" onToggle=${() => setOpened(true)}>
			<summary lang="en">${summary}</summary>
			${opened && html`<div class="stack">${children()}</div>`}
		</details>
	`;
}

/**
 * @param {{method: string, path: string, operation: Schema, schemas: Record<string, Schema>}} props
 * @returns {View}
 */
function Operation({ method, path, operation, schemas }) {
	const parameters = operation.parameters.map((/** @type {Schema} */ it) => [
		it.name,
		{ ...it.schema, description: it.description },
	]);
	const [, response] =
		Object.entries(operation.responses).find(([status]) => status.startsWith("2")) ?? [];
	const curl = asCurl(
		{ method, path, command: "", body: operation.requestBody && {} },
		currentSession().user,
	);
	const summary = html`
		<span class="badge ${{ GET: "info", DELETE: "bad" }[method] ?? "warn"}">${method}</span>${" "}
		<code>${path.replace("/api/v1/", "")}</code>${" "}
		<span class="muted">${withCodeSpans(operation.summary)}</span>
	`;
	const contents = () => html`
		<${Fields} title=${t("Parameters")} fields=${parameters} schemas=${schemas} />
		<${Fields}
			title=${t("Request")}
			fields=${fieldsOf(operation.requestBody, schemas)}
			schemas=${schemas}
		/>
		<${Fields} title=${t("Answer")} fields=${fieldsOf(response, schemas)} schemas=${schemas} />
		<${Snippet} title=${t("Copy as curl")} text=${curl} />
	`;
	return html`<${ApiEntry} summary=${summary}>${contents}<//>`;
}

/**
 * @param {{name: string, schemas: Record<string, Schema>}} props
 * @returns {View}
 */
function ObjectEntry({ name, schemas }) {
	const fields = Object.entries(schemas[name].properties);
	const contents = () =>
		html`<${Fields} title=${t("Fields")} fields=${fields} schemas=${schemas} />`;
	return html`<${ApiEntry} summary=${html`<code>${name}</code>`}>${contents}<//>`;
}

/**
 * @param {{query: Record<string, string>}} props
 * @returns {View}
 */
export function ApiPage({ query }) {
	/** @type {import("../lib/hooks.js").Live<Schema>} */
	const { data: api, problem } = usePreview("once", (signal) =>
		call("GET", "openapi.json", { signal }),
	);
	const schemas = api?.components.schemas ?? {};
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
	const objects = Object.entries(schemas).filter(
		([name, schema]) => schema.properties && wanted(name),
	);

	return html`
		<${Heading} title=${t("API reference")}>
			<a class="button" href=${urlOf("openapi.json")} download="openapi.json">openapi.json</a>
		<//>
		<p>
			${t(
				"The console uses nothing but these routes, which are under {prefix}. Log in with Basic, or with a Bearer token.",
				{
					prefix: html`<code>${urlOf("/api/v1")}</code>`,
				},
			)}
		</p>
		<div class="row">
			<${QuerySearch} label=${t("Search the routes")} name="q" query=${query} />
		</div>
		<${ProblemNotice} problem=${problem} />
		${tags.map(
			(tag) => html`
				<${Card} key=${tag} title=${tag}>
					${operations
						.filter(({ operation }) => tagOf(operation) === tag)
						.map(
							(it) => html`
								<${Operation} key=${it.operation.operationId} ...${it} schemas=${schemas} />
							`,
						)}
				<//>
			`,
		)}
		${objects.length > 0 &&
		html`
			<${Card} title=${t("Objects")}>
				${objects.map(
					([name]) => html`<${ObjectEntry} key=${name} name=${name} schemas=${schemas} />`,
				)}
			<//>
		`}
	`;
}
