/** The Settings page: the broker's settings and log level, definitions and backups. */

import { DialogButton } from "../components/dialog.js";
import { QuerySearch } from "../components/fields.js";
import { Card, Heading, KeyValues } from "../components/layout.js";
import { EmptyState } from "../components/notices.js";
import { RequestCard } from "../components/request_card.js";
import { actionsColumn, Table } from "../components/table.js";
import { ApplyDefinitionsDialog } from "../dialogs/apply_definitions.js";
import { DownloadDialog } from "../dialogs/downloads.js";
import { OverriddenNotice, ReloadButton, RestartNotice } from "../dialogs/reload.js";
import { ResetSettingDialog, SettingDialog, settingValue } from "../dialogs/setting.js";
import { actions } from "../lib/actions.js";
import { size, time } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { helpText, t } from "../lib/language.js";

/** @type {Record<string, string>} */
const SOURCES = {
	default: t("Default"),
	file: t("Configuration file"),
	environment: t("Environment"),
	option: t("Command line"),
	stored: t("Stored"),
};

/**
 * @param {Setting} setting
 * @returns {View}
 */
function valueCell({ value, after_restart: next, overrides }) {
	return html`
		${settingValue(value)}
		${next !== null &&
		html`<div class="muted">${t("After a restart: {value}", { value: settingValue(next) })}</div>`}
		${overrides !== null &&
		html`
			<div class="muted">
				${t("Configured, but not used: {value}", { value: settingValue(overrides) })}
			</div>
		`}
	`;
}

/**
 * @param {Setting} setting
 * @returns {View}
 */
function buttonsCell(setting) {
	if (!setting.changeable) return html`<span class="muted">${t("At start-up")}</span>`;
	return html`
		${setting.source === "stored" &&
		html`<${DialogButton} dialog=${ResetSettingDialog} setting=${setting}>${t("Reset…")}<//>`}
		<${DialogButton} dialog=${SettingDialog} setting=${setting}>${t("Change…")}<//>
	`;
}

/**
 * @param {{settings?: Setting[]}} props
 * @returns {View}
 */
function Notices({ settings = [] }) {
	const keysWith = (/** @type {"overrides" | "after_restart"} */ field) =>
		settings.flatMap((it) => (it[field] === null ? [] : it.key)).join(", ");
	const [overridden, waiting] = [keysWith("overrides"), keysWith("after_restart")];
	return html`
		${overridden && html`<${OverriddenNotice} keys=${overridden} />`}
		${waiting && html`<${RestartNotice} keys=${waiting} />`}
	`;
}

/** @type {import("../components/table.js").Column<Setting>[]} */
const COLUMNS = [
	{
		title: t("Setting"),
		className: "wrap main",
		cell: (it) => html`
			<code>${it.key}</code>
			<div class="muted">${helpText(it.key, it.help)}</div>
		`,
	},
	{ title: t("Value"), className: "wrap name", cell: valueCell },
	{
		title: t("Comes from"),
		cell: ({ source }) =>
			html`<span class=${source === "default" ? "muted" : null}>${SOURCES[source]}</span>`,
	},
	actionsColumn(buttonsCell),
];

/**
 * @param {Broker} broker
 * @param {Setting} [level]
 * @returns {[string, View][]}
 */
function detailsOf({ name, version, started_at: startedAt, memory, disk }, level) {
	const used = size(disk.used_bytes);
	return [
		[t("Name"), name],
		[t("Version"), version],
		[t("Started"), time(startedAt)],
		[
			t("Memory"),
			t("{done} of {all}", { done: size(memory.used_bytes), all: size(memory.limit_bytes) }),
		],
		[
			t("Disk"),
			disk.free_bytes === null
				? t("{used} used in PostgreSQL", { used })
				: t("{used} used, {free} free", { used, free: size(disk.free_bytes) }),
		],
		[
			t("Log level"),
			level &&
				html`
					<code>${level.value}</code>${" "}
					<${DialogButton} dialog=${SettingDialog} className="link" setting=${level}>
						${t("Change the level…")}
					<//>
				`,
		],
	];
}

/** @returns {View} */
function DefinitionsCard() {
	return html`
		<${Card} title=${t("Definitions")}>
			<div class="card-body stack">
				<p>
					${t(
						"Policies, destinations, durable subscriptions, factories, bridges, alerts, groups and users, in one file. It holds no messages and no passwords.",
					)}
				</p>
				<p class="muted">${t("A destination that was only auto-created is left out.")}</p>
				<div class="row">
					<${DialogButton}
						dialog=${DownloadDialog}
						title=${t("Export definitions")}
						reasonHint=${false}
						action=${actions.exportDefinitions()}
					>
						${t("Export…")}
					<//>
					<${DialogButton} dialog=${ApplyDefinitionsDialog}>${t("Apply a file…")}<//>
				</div>
			</div>
		<//>
	`;
}

/** @returns {View} */
function BackupCard() {
	const caution = t("It holds every message and the users' password hashes, so keep it private.");
	const dialog = (/** @type {object} */ props) => html`
		<${DownloadDialog} ...${props} title=${t("Download a backup")} action=${actions.backUp()}>
			<p class="notice">${caution}</p>
		<//>
	`;
	return html`
		<${Card} title=${t("Backup")}>
			<div class="card-body stack">
				<p>${t("A consistent copy of the whole store, taken while traffic flows.")}</p>
				<div><${DialogButton} dialog=${dialog} needs="administer">${t("Back up…")}<//></div>
				<p class="muted">
					${t("To restore one, stop the broker and run {command}. The broker then starts paused.", {
						command: html`<code>penstock store restore FILE --force</code>`,
					})}
				</p>
				<p class="muted">
					${t(
						"For another machine, also keep {secrets} and {authority} from the data directory. No backup has these keys, which bridges' passwords, alerts' URLs and secrets, and the generated certificate need.",
						{ secrets: html`<code>secrets.key</code>`, authority: html`<code>ca-key.pem</code>` },
					)}
				</p>
			</div>
		<//>
	`;
}

/**
 * @param {{broker?: Broker, query: Record<string, string>}} props
 * @returns {View}
 */
export function SettingsPage({ broker, query }) {
	/** @type {import("../lib/hooks.js").Live<Page<Setting>>} */
	const { data: page, problem } = useLive("settings");
	const items = page?.items.filter(({ key }) => key.includes(query.q?.toLowerCase() ?? ""));
	const level = page?.items.find(({ key }) => key === "log.level");
	return html`
		<${Heading} title=${t("Settings")}><${ReloadButton} /><//>
		<${Notices} settings=${page?.items} />
		<div class="columns">
			<div class="stack">
				<${Card} title=${t("Broker")}>
					${broker && html`<${KeyValues} items=${detailsOf(broker, level)} />`}
				<//>
				<${RequestCard} />
			</div>
			<div class="stack">
				<${DefinitionsCard} />
				<${BackupCard} />
			</div>
		</div>
		<section class="card">
			<header class="row">
				<${QuerySearch} label=${t("Search by name")} name="q" query=${query} />
			</header>
			<${Table}
				live=${{ data: items && { items }, problem }}
				columns=${COLUMNS}
				keyOf=${(/** @type {Setting} */ it) => it.key}
				query=${query}
			>
				<${EmptyState} title=${t("Nothing matches")} />
			<//>
		</section>
	`;
}
