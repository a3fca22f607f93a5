/** Pieces that pages are made of. */

import { useEffect } from "preact/hooks";
import { placeName } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { placeLink } from "../lib/route.js";

/**
 * @param {{title: string, crumbs?: View[], badge?: View, children?: View}} props
 * @returns {View}
 */
export function Heading({ title, crumbs, badge, children }) {
	useEffect(() => {
		document.title = `${title} · Penstock`;
	}, [title]);
	return html`
		<div>
			${crumbs &&
			html`
				<nav class="crumbs" aria-label=${t("Breadcrumbs")}>
					${crumbs.map((crumb, index) => [index ? " / " : "", crumb])}
				</nav>
			`}
			<div class="row">
				<div class="row grow">
					<h1>${title}</h1>
					${badge}
				</div>
				<div class="row">${children}</div></div></div>
	`;
}

/**
 * @param {{title: string, tools?: View, children?: View}} props
 * @returns {View}
 */
export function Card({ title, tools, children }) {
	return html`
		<section class="card" aria-label=${title}>
			<header class="row">
				<h2 class="grow">${title}</h2>
				<div class="row">${tools}</div>
			</header>
			${children}
		</section>
	`;
}

/**
 * @param {{items: [string, View][], bare?: boolean}} props a bare one goes inside a card
 * @returns {View}
 */
export function Figures({ items, bare }) {
	return html`
		<dl class=${bare ? "figures" : "card figures"}>
			${items.map(
				([name, value]) => html`
					<div>
						<dt>${name}</dt>
						<dd>${value}</dd>
					</div>
				`,
			)}
		</dl>
	`;
}

/**
 * Leaves out a fact that has no value.
 * @param {{items: [View, View][]}} props
 * @returns {View}
 */
export function Facts({ items }) {
	const known = items.filter(([, value]) => value !== null && value !== undefined);
	return html`
		<dl class="inside facts">
			${known.map(
				([name, value]) => html`
					<dt>${name}</dt>
					<dd>${value}</dd>
				`,
			)}
		</dl>
	`;
}

/**
 * @param {{place: DestinationRef}} props
 * @returns {View}
 */
export function PlaceLink({ place }) {
	return html`<a href=${placeLink(place)}>${placeName(place)}</a>`;
}

/**
 * Links that choose a part of the page. The first is shown unless the URL names another.
 * @param {{tabs: [string, string][], current: string}} props
 * @returns {View}
 */
export function Tabs({ tabs, current }) {
	const path = location.hash.split("?")[0];
	return html`
		<nav class="tabs" aria-label=${t("Parts of this page")}>
			${tabs.map(
				([tab, title], index) => html`
					<a
						href=${index ? `${path}?tab=${tab}` : path}
						aria-current=${tab === current ? "page" : null}
					>
						${title}
					</a>
				`,
			)}
		</nav>
	`;
}
