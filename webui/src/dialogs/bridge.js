/** The dialogs that create a bridge and test its connection. */

import { useState } from "preact/hooks";
import { useTargetCheck } from "../components/bridge_warnings.js";
import { Dialog } from "../components/dialog.js";
import { Choice, Field, optionsOf } from "../components/fields.js";
import { actions, perform } from "../lib/actions.js";
import { Problem } from "../lib/api.js";
import { brokerText } from "../lib/broker_text.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { checkedName } from "../lib/names.js";
import { createOnlyNew } from "./create.js";

/**
 * @param {Action} test
 * @returns {Promise<BridgeTest>} rejects if the test fails, so that the dialog shows the error
 */
async function requireConnection(test) {
	/** @type {BridgeTest} */
	const result = await perform(test);
	if (!result.connected) throw new Problem("form", brokerText(result.error));
	return result;
}

/**
 * @param {{name: string, onClose: () => void}} props
 * @returns {View}
 */
export function TestBridgeDialog({ name, onClose }) {
	const outcome = (/** @type {BridgeTest} */ { product }) => html`
		<p class="notice good">
			${t("The other broker accepts the login.")} ${product && html`<code>${product}</code>`}
		</p>
	`;
	return html`
		<${Dialog}
			title=${t("Test {name}", { name })}
			submitLabel=${t("Test")}
			action=${() => actions.onBridge(name, "test")}
			submit=${requireConnection}
			renderResult=${outcome}
			reasonHint=${false}
			onClose=${onClose}
		>
			<p>${t("It logs in at the other broker. No message crosses.")}</p>
		<//>
	`;
}

/**
 * @param {{onClose: () => void}} props
 * @returns {View}
 */
export function CreateBridgeDialog({ onClose }) {
	const [name, setName] = useState("");
	const [tests, setTests] = useState(true);
	const [typed, setTyped] = useState(/** @type {Record<string, string>} */ ({ direction: "pull" }));
	const given = Object.fromEntries(Object.entries(typed).filter(([, value]) => value));
	const bind = (/** @type {string} */ key, otherwise = "") => ({
		value: typed[key] ?? otherwise,
		set: (/** @type {string} */ value) => setTyped({ ...typed, [key]: value }),
	});
	const submit = async (/** @type {Action} */ action) => {
		if (tests) await requireConnection(actions.onBridge(name, "test", given));
		await createOnlyNew(action);
	};
	const target = useTargetCheck(given);
	const creation = () => {
		[name, given.local ?? "", given.user ?? ""].forEach(checkedName);
		return actions.configure({ type: "bridge", name }, "create", given);
	};
	const types = optionsOf(["queue", "topic"]);
	const directions = [
		["pull", t("Pull from the other broker")],
		["push", t("Push to the other broker")],
	];
	return html`
		<${Dialog}
			title=${t("New bridge")}
			submitLabel=${t("Create")}
			action=${creation}
			ready=${target.known}
			submit=${submit}
			onClose=${onClose}
		>
			<div class="row">
				<${Field} label=${t("Name")} required value=${name} set=${setName} />
				<${Field} label=${t("Direction")} options=${directions} ...${bind("direction")} />
			</div>
			<${Field}
				label="URL"
				hint=${t("Such as amqp://old.example.com:5672. Also amqps, stomp and stomps.")}
				required
				...${bind("url")}
			/>
			<div class="row">
				<${Field} label=${t("User")} ...${bind("user")} />
				<${Field}
					label=${t("Password")}
					type="password"
					autocomplete="new-password"
					...${bind("password")}
				/>
			</div>
			<div class="row">
				<${Field} label=${t("Destination there")} required ...${bind("remote")} />
				<${Field} label=${t("Type there")} options=${types} ...${bind("remote_type", "queue")} />
			</div>
			<div class="row">
				<${Field} label=${t("Destination here")} required ...${bind("local")} />
				<${Field} label=${t("Type here")} options=${types} ...${bind("local_type", "queue")} />
			</div>
			${target.warning}
			<${Field} label=${t("Selector")} ...${bind("selector")} />
			<${Choice} label=${t("Test the connection first")} checked=${tests} set=${setTests} />
		<//>
	`;
}
