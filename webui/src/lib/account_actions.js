/** The actions on users, groups and tokens, each as a REST request and as a command. */

import { resourcePath } from "./api.js";

/**
 * @param {Grant} grant
 * @returns {string} the value of --grant on the command line
 */
export function grantOption({ pattern, type = "both", rights = [] }) {
	return `${rights.join()}=${type === "both" ? "" : `${type}://`}${pattern}`;
}

export const accountActions = {
	/**
	 * @param {string} name
	 * @param {Rights} rights
	 * @param {string | null} password null for a user without a password
	 * @returns {Action}
	 */
	createUser: (name, rights, password) => ({
		method: "PUT",
		path: resourcePath({ type: "user", name }),
		body: { ...rights, password: null },
		password: password ?? undefined,
		command: "user create",
		operands: [name],
		options: {
			role: rights.role,
			grant: rights.grants?.map(grantOption),
			no_password: password === null,
		},
	}),

	/**
	 * @param {string} name
	 * @param {Rights} rights
	 * @returns {Action}
	 */
	createGroup: (name, rights) => ({
		method: "PUT",
		path: resourcePath({ type: "group", name }),
		body: rights,
		command: "group create",
		operands: [name],
		options: { role: rights.role, grant: rights.grants?.map(grantOption) },
	}),

	/**
	 * @param {string} name
	 * @param {Partial<Rights>} rights a field that is left out is not changed
	 * @param {"user" | "group"} [type]
	 * @returns {Action}
	 */
	setRights: (name, rights, type = "user") => ({
		method: "PATCH",
		path: resourcePath({ type, name }),
		body: rights,
		command: `${type} set`,
		operands: [name],
		options: {
			role: rights.role,
			grant: rights.grants?.map(grantOption),
			everywhere: rights.grants === null,
		},
	}),

	/**
	 * @param {string | null} name null for the logged-in user
	 * @param {string} password
	 * @returns {Action}
	 */
	setPassword: (name, password) => ({
		method: name ? "PATCH" : "POST",
		path: name ? resourcePath({ type: "user", name }) : "session/password",
		body: {},
		password,
		command: "user password",
		operands: name ? [name] : [],
	}),

	/**
	 * @param {{name: string, owner: string, ttl_ms: number} & Rights} body
	 * @returns {Action}
	 */
	createToken: (body) => ({
		method: "POST",
		path: "tokens",
		body,
		command: "token create",
		operands: [body.name],
		options: {
			owner: body.owner,
			role: body.role,
			grant: body.grants?.map(grantOption),
			ttl_ms: body.ttl_ms,
		},
	}),

	/**
	 * @param {string} id
	 * @returns {Action}
	 */
	revokeToken: (id) => ({
		method: "DELETE",
		path: `tokens/${id}`,
		command: "token delete",
		operands: [id],
	}),
};
