/** Shows and edits a role and its grants. */

import { useState } from "preact/hooks";
import { html } from "../lib/html.js";
import { label, t } from "../lib/language.js";
import { Choice, Field, optionsOf } from "./fields.js";

/** @type {Record<string, {about: string, grantable: Right[]}>} */
const ROLES = {
	app: { about: t("Sends and consumes messages."), grantable: ["send", "consume", "browse"] },
	viewer: { about: t("Sees counts and states, but no message."), grantable: [] },
	operator: {
		about: t("Reads messages, pauses and repairs."),
		grantable: ["send", "browse", "manage"],
	},
	admin: { about: t("Does everything, with users and settings too."), grantable: [] },
	backup: {
		about: t("Downloads backups, which hold every message, and does nothing else."),
		grantable: [],
	},
};

/** @type {Right[]} */
const GRANTABLE = ["send", "consume", "browse", "manage"];

/**
 * A grant in the form. It records the rights that were unchecked, not the checked ones, so that
 * switching roles and back loses none, and a new grant has every right of its role.
 * @typedef {{pattern: string, type: PolicyType, unchecked: string[]}} GrantDraft
 */

/** @type {GrantDraft} */
const NEW_GRANT = { pattern: "", type: "both", unchecked: [] };

const VARIABLES = { user: "${user}", clientId: "${client_id}", example: "devices.${user}.>" };

/** @type {[string, string][]} */
const TYPES = [["both", t("Queues and topics")], ...optionsOf(["queue", "topic"])];

/**
 * @param {{rights: Pick<Rights, "grants">}} props
 * @returns {View}
 */
export function Grants({ rights: { grants } }) {
	if (!grants?.length) {
		const scope = grants ? t("No destination") : t("Every destination");
		return html`<span class="muted">${scope}</span>`;
	}
	return grants.map(({ pattern, type = "both", rights = [] }) => {
		const kind = type === "both" ? "" : `(${label(type)}) `;
		const words = kind + rights.map(label).join(t(", "));
		return html`<div><code>${pattern}</code> <span class="muted">${words}</span></div>`;
	});
}

/**
 * @param {{grant: GrantDraft, role: string, number: number, set: (grant?: GrantDraft) => void}}
 *     props `set` without a grant removes it
 * @returns {View}
 */
function GrantFields({ grant, role, number, set }) {
	const { grantable } = ROLES[role];
	/** @type {(right: string, on: boolean) => void} */
	const toggle = (right, on) => {
		const unchecked = GRANTABLE.filter((it) => (it === right ? !on : grant.unchecked.includes(it)));
		set({ ...grant, unchecked });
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
					set=${(/** @type {PolicyType} */ type) => set({ ...grant, type })}
				/>
			</div>
			<div class="row">
				<div class="row grow">
					${grantable.map(
						(right) => html`
							<${Choice}
								label=${label(right)}
								checked=${!grant.unchecked.includes(right)}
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
 * @param {{drafts: GrantDraft[], role: string, set: (drafts: GrantDraft[]) => void}} props
 * @returns {View}
 */
function GrantList({ drafts, role, set }) {
	/** @type {(index: number, grant?: GrantDraft) => void} */
	const replace = (index, grant) =>
		set(drafts.flatMap((it, at) => (at === index ? (grant ?? []) : it)));
	return html`
		${drafts.map(
			(grant, index) => html`
				<${GrantFields}
					...${{ grant, role }}
					number=${index + 1}
					set=${(/** @type {GrantDraft | undefined} */ changed) => replace(index, changed)}
				/>
			`,
		)}
		<small class="muted">
			${t("A part of a pattern may be {user} or {clientId}, as in {example}", VARIABLES)}
			<br />
			${t("Any client can choose any client id, so only {user} keeps users apart.", VARIABLES)}
		</small>
		${role === "operator" &&
		drafts.every(({ unchecked }) => unchecked.includes("manage")) &&
		html`<p class="notice warn">${t("Without Manage, it cannot pause or repair anything.")}</p>`}
		<div>
			<button type="button" onClick=${() => set([...drafts, NEW_GRANT])}>
				${t("Add a grant")}
			</button>
		</div>
	`;
}

/**
 * The form fields for a role and its grants, and their current value.
 * @param {Rights} initial
 * @returns {{fields: View, rights: Rights}}
 */
export function useRights(initial) {
	const [role, setRole] = useState(initial.role);
	const [limited, setLimited] = useState(Boolean(initial.grants));
	const [drafts, setDrafts] = useState(
		initial.grants?.map(({ pattern, type = "both", rights = [] }) => ({
			pattern,
			type,
			unchecked: GRANTABLE.filter((right) => !rights.includes(right)),
		})) ?? [NEW_GRANT],
	);
	const takesGrants = role !== "admin" && role !== "backup";
	const hasGrants = limited && takesGrants;
	const grants = drafts.map(({ pattern, type, unchecked }) => ({
		pattern,
		type,
		rights: ROLES[role].grantable.filter((right) => !unchecked.includes(right)),
	}));
	const fields = html`
		<${Field}
			label=${t("Role")}
			hint=${ROLES[role].about}
			options=${optionsOf(Object.keys(ROLES))}
			value=${role}
			set=${setRole}
		/>
		${takesGrants &&
		html`
			<${Choice}
				label=${t("Only on some destinations")}
				hint=${t("* stands for one dot-separated part of a name, and > for the rest: orders.>")}
				checked=${limited}
				set=${setLimited}
			/>
		`}
		${hasGrants && html`<${GrantList} drafts=${drafts} role=${role} set=${setDrafts} />`}
	`;
	return { fields, rights: { role, grants: hasGrants ? grants : null } };
}

/**
 * @param {Token} token
 * @returns {string} the rights that both the token and its owner have
 */
export function effectiveRightsText({ effective }) {
	return effective.rights.map(label).join(t(", ")) || t("none");
}
