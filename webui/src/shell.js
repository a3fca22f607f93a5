/** The header and sidebar around every page, and the router that picks a page from the URL. */

import { useEffect, useState } from "preact/hooks";
import { BrokerNotices } from "./components/diagnosis.js";
import { DialogButton, DialogHost } from "./components/dialog.js";
import { Heading } from "./components/layout.js";
import { EmptyState, ProblemNotice, StoreOutage } from "./components/notices.js";
import { Preferences } from "./components/preferences.js";
import { PasswordDialog } from "./dialogs/accounts.js";
import { problemText } from "./lib/broker_text.js";
import { focusHeading } from "./lib/focus.js";
import { useAction, useBroker } from "./lib/hooks.js";
import { html } from "./lib/html.js";
import { t } from "./lib/language.js";
import { isOfMqttSession } from "./lib/mqtt.js";
import { currentSession, may } from "./lib/rights.js";
import { onNavigation, useRoute } from "./lib/route.js";
import { closeSession } from "./lib/session.js";
import { AlertsPage } from "./pages/alerts.js";
import { ApiPage } from "./pages/api.js";
import { AuditPage } from "./pages/audit.js";
import { BackupsPage } from "./pages/backups.js";
import { BridgesPage } from "./pages/bridges.js";
import { CertificatesPage } from "./pages/certificates.js";
import { ConnectionsPage } from "./pages/connections.js";
import { DeadLettersPage } from "./pages/dead_letters.js";
import { DestinationPage } from "./pages/destination.js";
import { DestinationListPage } from "./pages/destination_list.js";
import { FactoriesPage } from "./pages/factories.js";
import { FindPage } from "./pages/find.js";
import { GroupsPage } from "./pages/groups.js";
import { JobsPage } from "./pages/jobs.js";
import { MessagePage, RetainedMessagePage } from "./pages/message.js";
import { MqttPage } from "./pages/mqtt.js";
import { NodesPage } from "./pages/nodes.js";
import { OverviewPage } from "./pages/overview.js";
import { PoliciesPage } from "./pages/policies.js";
import { SchedulesPage } from "./pages/schedules.js";
import { SettingsPage } from "./pages/settings.js";
import { TokensPage } from "./pages/tokens.js";
import { TransactionsPage } from "./pages/transactions.js";
import { TrashItemPage, TrashPage } from "./pages/trash.js";
import { UsersPage } from "./pages/users.js";

/**
 * The sidebar's links in groups. Each is a path, a title, a page and the right that it needs.
 * @type {[string, string, Function, string][][]}
 */
const GROUPS = [
	[
		["", t("Overview"), OverviewPage, "observe"],
		["destinations", t("Destinations"), DestinationListPage, "observe"],
		["dead-letters", t("Dead letters"), DeadLettersPage, "browse"],
		["find", t("Find a message"), FindPage, "browse"],
		["trash", t("Trash"), TrashPage, "observe"],
		["schedules", t("Schedules"), SchedulesPage, "observe"],
	],
	[
		["jobs", t("Jobs"), JobsPage, "observe"],
		["connections", t("Connections"), ConnectionsPage, "observe all"],
		["mqtt", "MQTT", MqttPage, "observe"],
		["bridges", t("Bridges"), BridgesPage, "observe all"],
		["alerts", t("Alerts"), AlertsPage, "observe all"],
		["nodes", t("Nodes"), NodesPage, "observe all"],
		["transactions", t("Transactions"), TransactionsPage, "observe all"],
		["audit", t("Audit trail"), AuditPage, "manage all"],
	],
	[
		["users", t("Users"), UsersPage, "administer"],
		["groups", t("Groups"), GroupsPage, "administer"],
		["tokens", t("Tokens"), TokensPage, ""],
		["certificates", t("Certificates"), CertificatesPage, "observe all"],
	],
	[
		["policies", t("Policies"), PoliciesPage, "observe"],
		["factories", t("Factories"), FactoriesPage, ""],
		["backups", t("Backups"), BackupsPage, "observe all"],
		["settings", t("Settings"), SettingsPage, "administer"],
		["api", t("API reference"), ApiPage, ""],
	],
];

/** @returns {View} */
function UnknownPage() {
	return html`
		<${Heading} title=${t("No such page")} />
		<div class="card">
			<${EmptyState} title=${t("This address leads nowhere")}>
				<a href="#/">${t("Go to the overview")}</a>
			<//>
		</div>
	`;
}

/** @returns {View} */
function ForbiddenPage() {
	return html`
		<${Heading} title=${t("No access")} />
		<div class="card">
			<${EmptyState} title=${t("Your rights do not cover this page")}>
				${t("An administrator can change them.")}
			<//>
		</div>
	`;
}

/**
 * Finds the page for the segments of a URL. The console's paths mirror the REST API's.
 * @param {string[]} parts
 * @returns {{section?: string, page: Function, destination?: DestinationRef, id?: string}}
 */
function resolve([first = "", name, ...rest]) {
	if (!first && !may("observe")) return { section: "tokens", page: TokensPage };
	const [, , page, need = ""] = GROUPS.flat().find(([path]) => path === first) ?? [];
	if (page && !name) return { section: first, page: may(need) ? page : ForbiddenPage };
	if (first === "trash" && !rest.length) return { section: first, page: TrashItemPage, id: name };
	if (!name || (first !== "queues" && first !== "topics")) return { page: UnknownPage };

	/** @type {DestinationRef} */
	const destination = { type: first === "queues" ? "queue" : "topic", name };
	if (first === "topics" && rest[0] === "subscriptions") {
		[, destination.subscription] = rest.splice(0, 2);
	}
	const section = isOfMqttSession(destination) ? "mqtt" : "destinations";
	if (!rest.length) return { section, page: DestinationPage, destination };
	const [list, id, ...more] = rest;
	if (!id || more.length || !["messages", "retained"].includes(list)) return { page: UnknownPage };
	const messagePage = list === "messages" ? MessagePage : RetainedMessagePage;
	return { section, page: messagePage, destination, id };
}

/**
 * On a narrow screen, the style sheet hides the sidebar and the header's buttons until this button
 * is pressed.
 * @returns {View}
 */
function MenuButton() {
	const [open, setOpen] = useState(false);
	useEffect(() => onNavigation(() => setOpen(false)), []);
	return html`
		<button type="button" class="menu-button" aria-expanded=${open} onClick=${() => setOpen(!open)}>
			${t("Menu")}
		</button>
	`;
}

/**
 * @param {{section?: string}} props
 * @returns {View}
 */
function Sidebar({ section }) {
	return html`
		<nav class="sidebar" aria-label=${t("Sections")}>
			${GROUPS.map(
				(group) => html`
					<div>
						${group.filter(([, , , need]) => may(need)).map(
							([path, title]) => html`
								<a href="#/${path}" aria-current=${path === section ? "page" : null}>${title}</a>
							`,
						)}
					</div>
				`,
			)}
		</nav>
	`;
}

/** @returns {View} */
export function Shell() {
	const { user, stored } = currentSession();
	const logout = useAction();
	const { parts, query } = useRoute();
	const { section, page, ...params } = resolve(parts);
	const { data: broker, problem } = useBroker();
	const key = JSON.stringify(parts);
	useEffect(() => {
		focusHeading();
		scrollTo(0, 0);
	}, [key]);

	return html`
		<header class="app-header">
			<a class="brand" href="#/">
				<img src="icon.svg" alt="" width="26" height="26" />
				Penstock
			</a>
			<span class="muted node-name">${broker?.name}</span>
			<${MenuButton} />
			<div class="row">
				<${Preferences} />
				${stored &&
				html`
					<${DialogButton} dialog=${PasswordDialog} needs="" className="plain" name=${user}>
						${t("My password…")}
					<//>
				`}
				<button type="button" class="plain" onClick=${() => logout.run(closeSession)}>
					${t("Log out {user}", { user })}
				</button>
			</div>
		</header>
		<div class="app-body">
			<${Sidebar} section=${section} />
			<main class="stack">
				${logout.problem &&
				html`
					<p class="notice bad" role="alert">
						${t("The logout failed, so you are still logged in.")} ${problemText(logout.problem)}
					</p>
				`}
				<${ProblemNotice} problem=${problem} always />
				${broker && html`<${StoreOutage} broker=${broker} />`}
				${broker && html`<${BrokerNotices} broker=${broker} />`}
				<${page} key=${key} broker=${broker} query=${query} ...${params} />
			</main>
		</div>
		<${DialogHost} />
	`;
}
