/** The dialogs that create and change users, groups, passwords and tokens. */

import { useState } from "preact/hooks";
import { Snippet } from "../components/copy_as.js";
import { Dialog } from "../components/dialog.js";
import { Choice, Field } from "../components/fields.js";
import { KeyValues } from "../components/layout.js";
import { effectiveRightsText, Grants, useRights } from "../components/rights.js";
import { accountActions, grantOption } from "../lib/account_actions.js";
import { perform } from "../lib/actions.js";
import { loginHeaders, Problem, resourcePath } from "../lib/api.js";
import { useConflictCheck } from "../lib/conflicts.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { visibleName } from "../lib/names.js";
import { currentSession, may } from "../lib/rights.js";
import { renewSession } from "../lib/session.js";
import { createOnlyNew } from "./create.js";

const DAY_MS = 86_400_000;

/**
 * Two fields for a new password.
 * @returns {{fields: View, read: () => string}} `read` throws a Problem if the fields differ
 */
function useNewPassword() {
	const [password, setPassword] = useState("");
	const [again, setAgain] = useState("");
	const shared = { type: "password", autocomplete: "new-password", required: true };
	const fields = html`
		<${Field}
			label=${t("New password")}
			hint=${t("At least 8 characters.")}
			value=${password}
			set=${setPassword}
			...${shared}
		/>
		<${Field} label=${t("Once more")} value=${again} set=${setAgain} ...${shared} />
	`;
	const read = () => {
		if (password !== again) throw new Problem("form", t("The two passwords differ."));
		return password;
	};
	return { fields, read };
}

/**
 * @param {{onClose: () => void}} props
 * @returns {View}
 */
export function CreateUserDialog({ onClose }) {
	const [name, setName] = useState("");
	const { fields, rights } = useRights({ role: "app", grants: null });
	const [external, setExternal] = useState(false);
	const password = useNewPassword();
	return html`
		<${Dialog}
			title=${t("New user")}
			submitLabel=${t("Create")}
			action=${() => accountActions.createUser(name, rights, external ? null : password.read())}
			submit=${createOnlyNew}
			onClose=${onClose}
		>
			<${Field} label=${t("Name")} required value=${name} set=${setName} />
			<${Choice}
				label=${t("It logs in by a certificate or a directory")}
				checked=${external}
				set=${setExternal}
			/>
			${!external && password.fields}
			${fields}
		<//>
	`;
}

/**
 * @param {{onClose: () => void}} props
 * @returns {View}
 */
export function CreateGroupDialog({ onClose }) {
	const [name, setName] = useState("");
	const { fields, rights } = useRights({ role: "viewer", grants: null });
	return html`
		<${Dialog}
			title=${t("New group")}
			submitLabel=${t("Create")}
			action=${() => accountActions.createGroup(name.trim(), rights)}
			submit=${createOnlyNew}
			onClose=${onClose}
		>
			<${Field}
				label=${t("Name")}
				hint=${t("Exactly as the identity provider or PAM spells it. For LDAP, its cn or its DN.")}
				required
				value=${name}
				set=${setName}
			/>
			${fields}
		<//>
	`;
}

/**
 * @param {{account: User | Group, type: "user" | "group", onClose: () => void}} props
 * @returns {View}
 */
export function RightsDialog({ account: { name, role, grants }, type, onClose }) {
	const { fields, rights } = useRights({ role, grants });
	const change = {
		...(rights.role !== role && { role: rights.role }),
		...(JSON.stringify(rights.grants) !== JSON.stringify(grants) && { grants: rights.grants }),
	};
	const submit = useConflictCheck({
		path: resourcePath({ type, name }),
		shown: { role, grants },
		textsOf: (/** @type {Rights} */ it) => ({
			role: it.role,
			grants: it.grants?.map(grantOption).join(" ") ?? t("Every destination"),
		}),
		edited: Object.keys(change),
	});
	return html`
		<${Dialog}
			title=${t("Rights of {name}", { name: visibleName(name) })}
			submitLabel=${t("Save")}
			action=${() => accountActions.setRights(name, change, type)}
			submit=${submit}
			ready=${Object.keys(change).length > 0}
			onClose=${onClose}
		>
			${fields}
			<p class="notice">${t("It counts at once. A connection that loses a right is closed.")}</p>
		<//>
	`;
}

/**
 * @param {{name: string, onClose: () => void}} props
 * @returns {View}
 */
export function PasswordDialog({ name, onClose }) {
	const isOwn = currentSession().stored && name === currentSession().user;
	const [old, setOld] = useState("");
	const password = useNewPassword();
	const changeOwn = (/** @type {Action} */ action) =>
		renewSession(
			() => perform(action, { headers: loginHeaders(name, old) }),
			name,
			password.read(),
		);
	const confirmation = isOwn
		? t("Your password is changed, and your sessions elsewhere have ended.")
		: t("The password of {name} is changed, and its sessions have ended.", { name });
	return html`
		<${Dialog}
			title=${t("Password of {name}", { name: visibleName(name) })}
			submitLabel=${t("Save")}
			action=${() => accountActions.setPassword(isOwn ? null : name, password.read())}
			submit=${isOwn ? changeOwn : undefined}
			renderResult=${() => html`<p class="notice info">${confirmation}</p>`}
			onClose=${onClose}
		>
			${isOwn &&
			html`
				<${Field}
					label=${t("Old password")}
					type="password"
					autocomplete="current-password"
					required
					value=${old}
					set=${setOld}
				/>
			`}
			${password.fields}
		<//>
	`;
}

/**
 * @param {Token & {token: string}} response
 * @returns {View}
 */
function secretOf(response) {
	const details = [
		[t("Rights"), effectiveRightsText(response)],
		[t("Where"), html`<${Grants} rights=${response.effective} />`],
	];
	return html`
		<div class="stack">
			<p class="notice warn">${t("Copy it now. It is not shown again.")}</p>
			<${Snippet} title=${t("Copy the token")} text=${response.token} />
			<${KeyValues} items=${details} />
		</div>
	`;
}

/**
 * @param {{onClose: () => void}} props
 * @returns {View}
 */
export function CreateTokenDialog({ onClose }) {
	const role = may("observe") ? "viewer" : "app";
	const [name, setName] = useState("");
	const { stored, user } = currentSession();
	const [owner, setOwner] = useState(stored ? user : "");
	const ownerHint = t("A name from the Users page. Your own login is not a stored user.");
	const [days, setDays] = useState("90");
	const { fields, rights } = useRights({ role, grants: null });
	return html`
		<${Dialog}
			title=${t("New token")}
			submitLabel=${t("Create")}
			action=${() =>
				accountActions.createToken({ name, owner, ttl_ms: Number(days) * DAY_MS, ...rights })}
			renderResult=${secretOf}
			onClose=${onClose}
		>
			<${Field} label=${t("Purpose")} required value=${name} set=${setName} />
			<div class="row">
				${may("administer") &&
				html`
					<${Field}
						label=${t("Owner")}
						hint=${stored ? undefined : ownerHint}
						required
						value=${owner}
						set=${setOwner}
					/>
				`}
				<${Field}
					label=${t("Days until it expires")}
					type="number"
					min="1"
					max="3650"
					required
					value=${days}
					set=${setDays}
				/>
			</div>
			${fields}
		<//>
	`;
}
