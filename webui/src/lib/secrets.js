/** Which attributes are secrets, which the broker never returns and the console never shows. */

/**
 * @param {string | undefined} type of the resource, such as "bridge"
 * @returns {string[]}
 */
export function secretNames(type) {
	return type === "alert" ? ["url", "secret", "password"] : ["password"];
}
