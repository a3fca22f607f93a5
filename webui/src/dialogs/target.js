/** The fields in which a job's dialog asks for the queue, topic or subscription to send to. */

import { useId, useState } from "preact/hooks";
import { Field, optionsOf } from "../components/fields.js";
import { ProblemNotice } from "../components/notices.js";
import { actions } from "../lib/actions.js";
import { call, destinationPath, queryString } from "../lib/api.js";
import { useAction, useLive, usePreview } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { checkedName } from "../lib/names.js";
import { ensureExists } from "./create.js";

/**
 * A field that suggests the names of destinations of one type.
 * @param {{type: string, value: string, set: (name: string) => void}} props
 * @returns {View}
 */
function TargetField({ type, value, set }) {
	const suggestionsId = useId();
	/** @type {{data?: Page<Destination>}} */
	const { data: known } = useLive(`destinations${queryString({ type, q: value, limit: 20 })}`);
	return html`
		<${Field} label=${t("Target")} list=${suggestionsId} required value=${value} set=${set} />
		<datalist id=${suggestionsId}>
			${known?.items.map(({ name }) => html`<option value=${name} />`)}
		</datalist>
	`;
}

/**
 * A field that suggests the durable subscriptions of a topic.
 * @param {{topic: string, value: string, set: (id: string) => void}} props
 * @returns {View}
 */
function SubscriptionField({ topic, value, set }) {
	const suggestionsId = useId();
	const query = { q: value, limit: 20 };
	const path = destinationPath({ type: "topic", name: topic }, "/subscriptions", query);
	/** @type {{data?: Page<Subscription>}} */
	const { data: known } = usePreview(topic ? path : null, (signal) =>
		call("GET", path, { signal }),
	);
	return html`
		<${Field}
			label=${t("Subscription")}
			placeholder=${t("All of them")}
			hint=${t("Name one to reach only that one.")}
			list=${suggestionsId}
			value=${value}
			set=${set}
		/>
		<datalist id=${suggestionsId}>
			${known?.items.map(({ id, durable }) => durable && html`<option value=${id} />`)}
		</datalist>
	`;
}

/**
 * @returns {{to: DestinationRef, fields: View, revision: number, remedy: (code: string) => View}}
 *     `remedy` offers to create a target that does not exist, which raises `revision`; both are for
 *     JobDialog
 */
export function useTarget() {
	const [type, setType] = useState(/** @type {DestinationType} */ ("queue"));
	const [name, setName] = useState("");
	const [subscription, setSubscription] = useState("");
	const [revision, setRevision] = useState(0);
	const { run, keys, problem } = useAction();
	const to = { type, name, ...(type === "topic" && subscription && { subscription }) };
	const create = () =>
		run(async () => {
			await ensureExists({ ...actions.create({ ...to, name: checkedName(to.name) }), keys });
			setRevision(revision + 1);
		});
	/** @param {string} code */
	const remedy = (code) =>
		code === "not_found" &&
		html`<button type="button" onClick=${create}>${t("Create it")}</button>`;
	const fields = html`
		<div class="row">
			<${TargetField} type=${type} value=${name} set=${setName} />
			<${Field}
				label=${t("Type")}
				options=${optionsOf(["queue", "topic"])}
				value=${type}
				set=${setType}
			/>
		</div>
		${type === "topic" &&
		html`<${SubscriptionField} topic=${name} value=${subscription} set=${setSubscription} />`}
		<${ProblemNotice} problem=${problem} />
	`;
	return { to, fields, revision, remedy };
}
