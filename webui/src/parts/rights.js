/** A role and its grants: showing them, and the fields that edit them. */

import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { Choice, Field, optionsOf } from "./fields.js";

/** @type {Record<string, {about: string, grantable: string[]}>} */
const ROLES = {
	app: { about: t("Sends and consumes messages."), grantable: ["send", "consume", "browse"] },
	viewer: { about: t("Sees counts and states, but no message."), grantable: [] },
	operator: {
		about: t("Reads messages, pauses and repairs."),
		grantable: ["send", "browse", "manage"],
	},
	admin: { about: t("Does everything, with users and settings too."), grantable: [] },
};

/** @type {[string, string][]} */
const TYPES = [["both", t("Queues and topics")], ...optionsOf(["queue", "topic"])];

/**
 * @param {{rights: Rights, otherwise?: string}} props `otherwise` is for when it has no grants
 * @returns {View}
 */
export function Grants({ rights: { grants }, otherwise = t("Every destination") }) {
	if (!grants?.length) {
		const reach = grants ? t("No destination") : otherwise;
		return html`<span class="quiet">${reach}</span>`;
	}
	return grants.map(({ pattern, type, rights }) => {
		const kind = type === "both" ? "" : `(${label(type)}) `;
		const words = kind + rights.map(label).join(t(", "));
		return html`<div><code>${pattern}</code> <span class="quiet">${words}</span></div>`;
	});
}

/**
 * @param {{grant: Grant, role: string, number: number, set: (grant?: Grant) => void}} props `set`
 *     without a grant removes it
 * @returns {View}
 */
function GrantFields({ grant, role, number, set }) {
	const { grantable } = ROLES[role];
	/** @type {(right: string, on: boolean) => void} */
	const toggle = (right, on) => {
		const rights = grantable.filter((it) => (it === right ? on : grant.rights.includes(it)));
		set({ ...grant, rights });
	};
	return html`
		<fieldset class="grant stack" aria-label=${t("Grant {number}", { number })}>
			<div class="row">
				<${Field}
					label=${t("Pattern")}
					placeholder="orders.>"
					required
					value=${grant.pattern}
					set=${(/** @type {string} */ pattern) => set({ ...grant, pattern })}
				/>
				<${Field}
					label=${t("Type")}
					options=${TYPES}
					value=${grant.type}
					set=${(/** @type {string} */ type) => set({ ...grant, type })}
				/>
			</div>
			<div class="row">
				<div class="row grow">
					${grantable.map(
						(right) => html`
							<${Choice}
								label=${label(right)}
								checked=${grant.rights.includes(right)}
								set=${(/** @type {boolean} */ on) => toggle(right, on)}
							/>
						`,
					)}
				</div>
				<button type="button" class="link" onClick=${() => set()}>${t("Remove")}</button>
			</div>
		</fieldset>
	`;
}

/**
 * @param {string} role
 * @param {Grant[] | null} grants
 * @returns {Rights} without what that role cannot be granted
 */
function fitted(role, grants) {
	/** @param {Grant} grant */
	const fit = (grant) => ({
		...grant,
		rights: grant.rights.filter((right) => ROLES[role].grantable.includes(right)),
	});
	return { role, grants: role === "admin" || !grants ? null : grants.map(fit) };
}

/**
 * @param {{rights: Rights, set: (rights: Rights) => void}} props
 * @returns {View}
 */
export function RightsFields({ rights: { role, grants }, set }) {
	const fresh = { pattern: "", type: "both", rights: ROLES[role].grantable };
	/** @type {(index: number, grant?: Grant) => void} */
	const replace = (index, grant) =>
		set({ role, grants: (grants ?? []).flatMap((it, at) => (at === index ? (grant ?? []) : it)) });
	return html`
		<${Field}
			label=${t("Role")}
			hint=${ROLES[role].about}
			options=${optionsOf(Object.keys(ROLES))}
			value=${role}
			set=${(/** @type {string} */ chosen) => set(fitted(chosen, grants))}
		/>
		${role !== "admin" &&
		html`
			<${Choice}
				label=${t("Only on some destinations")}
				hint=${t("* stands for one dot-separated part of a name, and > for the rest: orders.>")}
				checked=${Boolean(grants)}
				set=${(/** @type {boolean} */ on) => set({ role, grants: on ? [fresh] : null })}
			/>
		`}
		${grants?.map(
			(grant, index) => html`
				<${GrantFields}
					...${{ grant, role }}
					number=${index + 1}
					set=${(/** @type {Grant | undefined} */ changed) => replace(index, changed)}
				/>
			`,
		)}
		${grants &&
		html`
			<div>
				<button type="button" onClick=${() => set({ role, grants: [...grants, fresh] })}>
					${t("Add a grant")}
				</button>
			</div>
		`}
	`;
}
