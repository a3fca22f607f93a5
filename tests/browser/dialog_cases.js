/**
 * A test case for each dialog that changes something.
 *
 * `arrange` gets a queue that holds one message, and returns the path of the page with the
 * `button`; `inRow` picks the button's table row. `fill` completes the form. `afterRepeat` is the
 * text of a dialog that stays open after the retry, and `check` makes further assertions.
 */

import assert from "node:assert/strict";
import { chooseFile, field, OFFLINE_BRIDGE, PASSWORD, typePassword } from "./support.js";

/** The dialogs that change nothing, or are only the base of other dialogs. */
export const WITHOUT_CASE = [
	"ConfirmDialog",
	"CopyDialog",
	"DownloadDialog",
	"ExportDialog",
	"ExportRetainedDialog",
	"JobDialog",
	"LoginDialog",
	"TestAlertDialog",
	"TestBridgeDialog",
	// Draining or forgetting a node needs a cluster; see nodes.test.js.
	"pages/nodes.js 1",
];

const on = (path) => () => path;
const onQueue = (_, queue) => `queues/${queue}`;
const ownRow = (queue) => queue;
const typeName = (label) => (dialog, queue) => field(dialog, label).fill(`${queue}.new`);

/** Returns an `arrange` that creates a resource in the collection, named after the queue. */
const withResource = (collection, body) => async (broker, queue) => {
	await broker.rest("PUT", `${collection}/${queue}`, body);
	return collection;
};
const user = withResource("users", { role: "app", password: PASSWORD });
const quietAlert = withResource("alerts", { url: "http://127.0.0.1:1/", pattern: "none" });

async function withTarget(broker, queue) {
	await broker.rest("PUT", `queues/${queue}.to`);
	return `queues/${queue}`;
}

const typeNewPassword = (dialog) => typePassword(dialog, `${PASSWORD} 2`);

/** Asserts that only the message that arrived while the dialog was open is left. */
async function sparesLateMessage(broker, queue) {
	assert.deepEqual(await broker.bodies(queue), ["late"]);
}

const JOBS = [
	{
		dialog: "MoveDialog",
		arrange: withTarget,
		button: "Move…",
		fill: async (dialog, queue) => {
			await field(dialog, "Target").fill(`${queue}.to`);
			await dialog.getByLabel("Pause both, move, restore").check();
		},
		check: sparesLateMessage,
	},
	{ dialog: "PurgeDialog", arrange: onQueue, button: "Delete…", check: sparesLateMessage },
	{
		dialog: "DeleteRetainedDialog",
		arrange: async (broker) => {
			await broker.python("support.mqtt_devices", broker.port, "pump");
			return "mqtt?tab=retained-by-topic";
		},
		inRow: () => "plant/pump/temp",
		button: "Delete…",
		check: async (broker) => {
			assert.deepEqual((await broker.rest("GET", "mqtt/retained")).items, []);
		},
	},
	{ dialog: "ReprioritizeDialog", arrange: onQueue, button: "Change priority…" },
	{
		dialog: "RetryDialog",
		arrange: async (broker, queue) => {
			await broker.deadLetter(`${queue}.origin`, "a cause", "a");
			return "queues/DLQ";
		},
		button: "Retry…",
	},
	{
		dialog: "DeliverDialog",
		arrange: async (broker, queue) => {
			await broker.send(queue, { body: "b", delay_ms: 600_000 });
			return `queues/${queue}`;
		},
		button: "Deliver now…",
	},
	{
		dialog: "UndoDialog",
		arrange: async (broker, queue) => {
			const path = await withTarget(broker, queue);
			await broker.rest("POST", `${path}/move?wait=20`, { to: `${queue}.to`, auto_pause: true });
			return "jobs";
		},
		button: "Undo…",
	},
];

async function withRetained(broker, queue) {
	await broker.rest("PATCH", `queues/${queue}`, { retain_ms: 600_000 });
	await broker.consume(`queues/${queue}`);
	return `queues/${queue}?tab=retained`;
}

const withTrash = (broker, queue) => broker.job(queue, "purge").then(on("trash"));

const HISTORY = [
	{ dialog: "ReplayDialog", arrange: withRetained, button: "Replay…" },
	{ dialog: "dialogs/retained.js 1", arrange: withRetained, button: "Delete all…" },
	{ dialog: "RestoreDialog", arrange: withTrash, inRow: ownRow, button: "Restore…" },
	{ dialog: "pages/trash.js 1", arrange: withTrash, inRow: ownRow, button: "Delete…" },
	{ dialog: "pages/trash.js 2", arrange: withTrash, button: "Empty the trash…" },
];

const MESSAGES = [
	{
		dialog: "SendDialog",
		arrange: onQueue,
		button: "Send a message…",
		fill: (dialog) => field(dialog, "Body").fill("sent"),
	},
	{
		dialog: "EditDialog",
		arrange: async (broker, queue) =>
			`queues/${queue}/messages/${(await broker.messages(queue))[0].id}`,
		button: "Edit and resend…",
		fill: (dialog) => field(dialog, "Body").fill("edited"),
	},
	{
		dialog: "ImportDialog",
		arrange: onQueue,
		button: "Import…",
		fill: (dialog) => chooseFile(dialog, '{"body": "imported"}'),
		afterRepeat: "Imported 1 message",
	},
];

const DESTINATIONS = [
	{
		dialog: "CreateDestinationDialog",
		arrange: on("destinations"),
		button: "New destination",
		fill: typeName("Name"),
	},
	{
		dialog: "CreateSubscriptionDialog",
		arrange: async (broker, queue) => `${await withResource("topics")(broker, queue)}/${queue}`,
		button: "New subscription",
		fill: typeName("Id"),
	},
	{ dialog: "PauseDialog", arrange: onQueue, button: "Pause…" },
	{
		dialog: "AttributeDialog",
		arrange: withResource("policies"),
		inRow: ownRow,
		button: "Edit…",
		fill: (dialog) => field(dialog, "max_messages").fill("500"),
	},
	{
		dialog: "DeleteDestinationDialog",
		arrange: onQueue,
		button: "Delete queue…",
		refusesTraffic: true,
	},
	{
		dialog: "CreatePolicyDialog",
		arrange: on("policies"),
		button: "New policy",
		fill: typeName("Pattern"),
	},
	{
		dialog: "CreateFactoryDialog",
		arrange: on("factories"),
		button: "New factory",
		fill: typeName("Name"),
	},
	{
		dialog: "dialogs/create.js 1",
		arrange: withResource("factories"),
		inRow: ownRow,
		button: "Delete…",
	},
	{
		dialog: "ApplyDefinitionsDialog",
		arrange: on("settings"),
		button: "Apply a file…",
		fill: (dialog, queue) =>
			chooseFile(dialog, JSON.stringify({ destinations: [{ name: `${queue}.new` }] })),
		afterRepeat: "Definitions changed: 1",
	},
];

const CLIENTS = [
	{
		dialog: "pages/schedules.js 1",
		arrange: async (broker, queue) => {
			await broker.send(queue, { body: "m", properties: { AMQ_SCHEDULED_CRON: "30 12 15 6 *" } });
			return "schedules";
		},
		inRow: ownRow,
		button: "Cancel…",
	},
	{
		dialog: "dialogs/clients.js 1",
		arrange: (broker, queue) => {
			broker.consumer(queue);
			return "connections";
		},
		button: "Close…",
	},
	{
		dialog: "DecisionDialog",
		arrange: async (broker, queue) => {
			await broker.python("support.prepare_branch", broker.port, queue);
			return "transactions";
		},
		button: "Commit…",
		afterRepeat: /^\s*Close\s*$/,
	},
	{
		dialog: "CreateAlertDialog",
		arrange: on("alerts"),
		button: "New alert",
		fill: async (dialog, queue) => {
			await typeName("Name")(dialog, queue);
			await field(dialog, "URL").fill("http://127.0.0.1:1/");
			await field(dialog, "Only these destinations").fill("none");
			await dialog.getByLabel("Send a test first").uncheck();
		},
	},
	{
		dialog: "EditAlertDialog",
		arrange: quietAlert,
		inRow: ownRow,
		button: "Edit…",
		fill: (dialog) => field(dialog, "Only these destinations").fill("other"),
	},
	{
		dialog: "SilenceAlertDialog",
		arrange: quietAlert,
		inRow: ownRow,
		button: "Silence…",
	},
	{
		dialog: "BackupScheduleDialog",
		arrange: on("backups"),
		button: "Change…",
		fill: (dialog) => field(dialog, "Directory").fill("kept"),
	},
	{
		dialog: "StartBackupDialog",
		arrange: async (broker) => {
			await broker.rest("PATCH", "settings", { "backup.directory": "kept" });
			return "backups";
		},
		button: "Back up now…",
	},
	{
		dialog: "CreateBridgeDialog",
		arrange: on("bridges"),
		button: "New bridge",
		fill: async (dialog, queue) => {
			await typeName("Name")(dialog, queue);
			await field(dialog, "URL").fill(OFFLINE_BRIDGE.url);
			await field(dialog, "Destination there").fill("far");
			await field(dialog, "Destination here").fill("in");
			await dialog.getByLabel("Test the connection first").uncheck();
		},
	},
	{
		dialog: "DeleteBridgeDialog",
		arrange: withResource("bridges", OFFLINE_BRIDGE),
		inRow: ownRow,
		button: "Delete…",
	},
];

const ACCOUNTS = [
	{
		dialog: "CreateUserDialog",
		arrange: on("users"),
		button: "New user",
		fill: (dialog, queue) => typeName("Name")(dialog, queue).then(() => typeNewPassword(dialog)),
	},
	{
		dialog: "CreateGroupDialog",
		arrange: on("groups"),
		button: "New group",
		fill: typeName("Name"),
	},
	{
		dialog: "RightsDialog",
		arrange: user,
		inRow: ownRow,
		button: "Rights…",
		fill: (dialog) => field(dialog, "Role").selectOption("viewer"),
	},
	{
		dialog: "PasswordDialog",
		arrange: user,
		inRow: ownRow,
		button: "Password…",
		fill: typeNewPassword,
		afterRepeat: "is changed",
	},
	{
		dialog: "CreateTokenDialog",
		arrange: on("tokens"),
		button: "New token",
		fill: typeName("Purpose"),
		afterRepeat: "its secret cannot be shown again",
	},
	{
		dialog: "pages/tokens.js 1",
		arrange: (broker, name) => broker.rest("POST", "tokens", { name }).then(on("tokens")),
		inRow: ownRow,
		button: "Delete…",
	},
];

const SETTINGS = [
	{
		dialog: "SettingDialog",
		arrange: on("settings"),
		inRow: on("limits.connections"),
		button: "Change…",
		fill: (dialog) => field(dialog, "Value").fill("900"),
	},
	{
		dialog: "ResetSettingDialog",
		arrange: (broker) =>
			broker.rest("PATCH", "settings", { "limits.connections": 800 }).then(on("settings")),
		inRow: on("limits.connections"),
		button: "Reset…",
	},
	{ dialog: "ReloadDialog", arrange: on("settings"), button: "Reload…", afterRepeat: "Reloaded" },
];

export const CASES = [JOBS, HISTORY, MESSAGES, DESTINATIONS, CLIENTS, ACCOUNTS, SETTINGS].flat();
