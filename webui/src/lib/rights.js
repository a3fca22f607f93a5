/**
 * Checks the logged-in user's rights, so that the console offers only what is allowed. The broker
 * enforces them.
 */

/** @type {Session | undefined} */
let reader;

/**
 * @param {Session} session
 * @returns {void}
 */
export function setReader(session) {
	reader = session;
}

/** @returns {Session} */
export function theReader() {
	return /** @type {Session} */ (reader);
}

/**
 * @param {string} pattern
 * @param {string} name
 * @returns {boolean}
 */
function matches(pattern, name) {
	const [wanted, parts] = [pattern.split("."), name.split(".")];
	const rest = wanted.indexOf(">");
	const head = rest < 0 ? wanted : wanted.slice(0, rest);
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
 * @param {AttributeSubject | null} [subject] if a queue or a topic, the right must hold on it
 * @returns {boolean}
 */
export function may(need, subject) {
	const [right, all] = need.split(" ");
	const { grants, rights, rights_on_all: rightsOnAll } = theReader();
	if (!right || rightsOnAll.includes(right)) return true;
	if (all || !rights.includes(right)) return false;
	const place = ["queue", "topic"].includes(subject?.type ?? "") ? subject : null;
	const covers = (/** @type {Grant} */ { type = "both", pattern }) =>
		!place || (["both", place.type].includes(type) && matches(pattern, place.name));
	return !grants || grants.some((grant) => rightsOf(grant).includes(right) && covers(grant));
}

/**
 * @param {Action} [action]
 * @returns {AttributeSubject | null} the queue or topic in the action's path
 */
export function subjectOf(action) {
	const [, type, name, query] = /^(queue|topic)s\/([^/?]+)[^?]*(.*)/.exec(action?.path ?? "") ?? [];
	if (!type) return null;
	return { type, name: new URLSearchParams(query).get("name") ?? decodeURIComponent(name) };
}
