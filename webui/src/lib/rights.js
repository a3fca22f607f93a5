/**
 * Checks the logged-in user's rights, so that the console offers only what is allowed. The broker
 * enforces them.
 */

/** @type {Session | undefined} */
let current;

/**
 * @param {Session} session
 * @returns {void}
 */
export function setCurrentSession(session) {
	current = session;
}

/** @returns {Session} */
export function currentSession() {
	return /** @type {Session} */ (current);
}

/**
 * @param {string} pattern
 * @param {string} name
 * @returns {boolean}
 */
function matches(pattern, name) {
	const [patternParts, parts] = [pattern.split("."), name.split(".")];
	const rest = patternParts.indexOf(">");
	const head = rest < 0 ? patternParts : patternParts.slice(0, rest);
	return (
		(rest < 0 ? parts.length === head.length : parts.length >= head.length) &&
		head.every((part, index) => part === "*" || part === parts[index])
	);
}

/**
 * @param {Grant} grant
 * @returns {string[]} the grant's rights and the rights that they imply
 */
function rightsOf({ rights = [] }) {
	return ["observe", ...rights, ...(rights.includes("manage") ? ["send", "browse"] : [])];
}

/**
 * @param {string} need a right such as "manage", followed by " all" if it must hold on every
 *     destination; "" always passes
 * @param {ResourceRef | null} [subject] if a queue or a topic, the right must hold on it
 * @returns {boolean}
 */
export function may(need, subject) {
	const [right, all] = need.split(" ");
	const { grants, rights, rights_on_all: rightsOnAll } = currentSession();
	if (!right || rightsOnAll.includes(right)) return true;
	if (all || !rights.includes(right)) return false;
	const destination = ["queue", "topic"].includes(subject?.type ?? "") ? subject : null;
	const covers = (/** @type {Grant} */ { type = "both", pattern }) =>
		!destination ||
		(["both", destination.type].includes(type) && matches(pattern, destination.name));
	return !grants || grants.some((grant) => rightsOf(grant).includes(right) && covers(grant));
}

/**
 * @param {Action} [action]
 * @returns {ResourceRef | null} the queue or topic in the action's path
 */
export function destinationOf(action) {
	const [, type, name, query] = /^(queue|topic)s\/([^/?]+)[^?]*(.*)/.exec(action?.path ?? "") ?? [];
	if (!type) return null;
	return { type, name: new URLSearchParams(query).get("name") ?? decodeURIComponent(name) };
}
