/**
 * Keeps a form from overwriting what someone else has changed while it was open.
 *
 * Just before it saves, the form reads its subject again and compares the fields that it is about
 * to change. It then sends that answer's ETag as If-Match, so nothing can come between. A change of
 * other fields is no conflict, since a form sends only what was edited.
 */

import { useState } from "preact/hooks";
import { perform } from "./actions.js";
import { fetchResponse, Problem } from "./api.js";
import { t } from "./language.js";

/** @typedef {Record<string, string>} Texts the values of a form's fields, as a person reads them */

/**
 * @typedef {object} Subject
 * @property {string} path from which a GET reads it
 * @property {any} shown the answer on which the form is based; undefined until it has arrived
 * @property {(response: any) => Texts} textsOf
 * @property {string[]} edited the names of the fields that the form will change
 * @property {(response: any) => boolean} [isTagged] false if the ETag does not cover those fields
 */

/** How often a save is tried while changes of other fields keep coming between. */
const ATTEMPTS = 3;

/**
 * @param {unknown} problem
 * @returns {boolean}
 */
export function failedPrecondition(problem) {
	return problem instanceof Problem && problem.code === "precondition_failed";
}

/**
 * @param {string[]} names of the fields that have changed
 * @param {Texts} present
 * @returns {Problem}
 */
function conflict(names, present) {
	const values = names.map((name) => `${name} = ${present[name] || t("none")}`).join("; ");
	return new Problem(
		"form",
		t(
			"Nothing was saved, because someone else has changed this meanwhile: {values}. To overwrite that, press the same button again.",
			{ values },
		),
	);
}

/**
 * @param {Subject} subject
 * @returns {(action: Action) => Promise<unknown>} the `submit` of a Dialog; it rejects once for
 *     each conflict
 */
export function useConflictCheck({ path, shown, textsOf, edited, isTagged = () => true }) {
	// A field follows the broker until it is edited. A retry needs the headers of its first attempt.
	const [seen] = useState(/** @type {Texts} */ ({}));
	const [headers] = useState(/** @type {Record<string, string>} */ ({}));
	for (const [name, text] of Object.entries(shown ? textsOf(shown) : {})) {
		if (!(name in seen) || !edited.includes(name)) seen[name] = text;
	}

	const check = async () => {
		const response = await fetchResponse("GET", path);
		const answer = await response.json();
		const present = textsOf(answer);
		const changed = edited.filter((name) => present[name] !== seen[name]);
		const tag = response.headers.get("ETag");
		Object.assign(seen, present);
		if (changed.length > 0) throw conflict(changed, present);
		if (tag && isTagged(answer)) headers["If-Match"] = tag;
		else delete headers["If-Match"];
	};

	return async (action) => {
		for (let attempt = 1; ; attempt++) {
			try {
				return await perform(action, { check, headers });
			} catch (problem) {
				if (!failedPrecondition(problem)) throw problem;
				// A request that still has its key counts as a retry, which is not checked.
				action.keys?.clear();
				if (attempt === ATTEMPTS) throw problem;
			}
		}
	};
}
