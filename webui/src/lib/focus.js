/**
 * Restores the keyboard focus. A browser drops the focus when its element is removed, disabled or
 * moved, which happens all the time on a live page.
 */

/**
 * The containers that take the focus when a control inside them is removed. Enter does nothing on a
 * container, so a late key press is harmless.
 */
const REGIONS = "tr, .notice, .card";

/**
 * For the body and for each open dialog, the elements that should get the focus, best first.
 * @type {WeakMap<Element, HTMLElement[]>}
 */
const targets = new WeakMap();

/**
 * The element that holds the focus only because the best target cannot take it.
 * @type {HTMLElement | undefined}
 */
let substitute;
let keyboardInUse = false;

/** @returns {Element} the topmost dialog, or else the body */
function activeScope() {
	return [...document.querySelectorAll("dialog[open]")].pop() ?? document.body;
}

/**
 * @param {HTMLElement} element
 * @returns {HTMLElement[]} the element, and then the regions around it from the inside out
 */
function targetsFrom(element) {
	const found = [];
	for (let it = /** @type {Element | null} */ (element); it; it = it.parentElement) {
		if (it === element || it.matches(REGIONS)) found.push(it);
		if (it.matches("tr")) found.push(it.nextElementSibling, it.previousElementSibling);
	}
	return found.filter((it) => it instanceof HTMLElement);
}

/**
 * Focuses an element without scrolling, even if the element is not a control.
 * @param {HTMLElement} element
 * @returns {void}
 */
function focus(element) {
	if (element.tabIndex < 0) element.tabIndex = -1;
	const options = { preventScroll: true, focusVisible: keyboardInUse };
	element.focus(options);
}

/** @returns {void} */
export function focusHeading() {
	const heading = document.querySelector("h1");
	if (heading) focus(heading);
}

/**
 * Moves a lost focus to the best target that can take it. A control that was briefly disabled gets
 * the focus back, unless the user has moved it.
 * @returns {void}
 */
function restoreFocus() {
	const scope = activeScope();
	const usable = (/** @type {Element | null} */ it) =>
		it !== document.body && scope.contains(it) && !it?.matches(":disabled, dialog:not([open]) *");
	const active = document.activeElement;
	const wanted = targets.get(scope);
	if (!wanted || (usable(active) && active !== substitute)) return;
	const best = wanted.find(usable) ?? scope.querySelector("h1, dialog h2");
	if (!(best instanceof HTMLElement) || best === active) return;
	substitute = best === wanted[0] ? undefined : best;
	focus(best);
}

/**
 * Watches the focus for as long as the console is open.
 * @returns {void}
 */
export function keepFocus() {
	// The user is about to move the focus, perhaps out of the document.
	const forget = () => {
		targets.delete(activeScope());
		substitute = undefined;
	};
	addEventListener("focusin", ({ target }) => {
		if (target === substitute || !(target instanceof HTMLElement)) return;
		substitute = undefined;
		targets.set(target.closest("dialog") ?? document.body, targetsFrom(target));
	});
	addEventListener("keydown", ({ key }) => {
		keyboardInUse = true;
		if (key === "Tab") forget();
	});
	addEventListener("pointerdown", ({ target }) => {
		keyboardInUse = false;
		if (target !== document.activeElement) forget();
	});
	new MutationObserver(restoreFocus).observe(document.body, {
		subtree: true,
		childList: true,
		attributeFilter: ["disabled", "open"],
	});
}
