/** The broker's own sentences in Japanese: the catalogues, the audit trail and errors. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { Catalogue, literalsOf } from "../../webui/src/lib/templates.js";
import { JAPANESE_AUDIT } from "../../webui/src/locales/ja_audit.js";
import { JAPANESE_MESSAGES } from "../../webui/src/locales/ja_messages.js";
import { catalogueFaults } from "./broker_sentences.js";
import { columnIs, consoleTest, sees } from "./support.js";

const DETAIL_COLUMN = 4;

test("the catalogues have exactly the broker's sentences, with the same placeholders", () => {
	assert.deepEqual(catalogueFaults(), []);
});

test("each sentence is matched to its own template by its text", () => {
	const catalogue = new Catalogue({ ...JAPANESE_AUDIT, ...JAPANESE_MESSAGES });
	const mistaken = Object.keys(JAPANESE_MESSAGES).filter((template) => {
		const values = literalsOf(template).map((_, index) => `X${index}`);
		const text = template.replace(/\{(\d+)\}/g, (_, number) => values[number - 1]);
		const isPlain = literalsOf(template).join("").length >= 24 && !template.includes("}{");
		return isPlain && catalogue.recognise(text) !== catalogue.translate(template, values);
	});
	assert.deepEqual(mistaken, []);
});

test("an audit entry without a template is translated too, and names stay as they are", () => {
	const catalogue = new Catalogue(JAPANESE_AUDIT);
	for (const [english, japanese] of [
		['Queue "x was paused" was created', 'キュー "x was paused" を作成しました'],
		[
			'Queue "queue" was configured: ordered = true',
			'キュー "queue" の設定を変更しました: ordered = true',
		],
		["The broker was paused for producers", "ブローカー を一時停止しました (プロデューサーのみ)"],
		['Message 12 and others were sent to topic "t"', 'トピック "t" にメッセージ 12 などを送信しました'],
		[
			'Job 4 (move) on topic "t", subscription "a to b" to queue "q" started: 3 matched',
			'ジョブ 4 (移動、トピック "t" のサブスクリプション "a to b" から キュー "q" へ) を開始しました: 該当 3 件',
		],
		[
			'User "admin" was changed: app, with send consume on queue "a; b"; ' +
				'a view on any "c", and a new password',
			'ユーザー "admin" を変更しました: アプリ、対象は キュー "a; b" (送信・受信)、宛先 "c" (参照のみ)、新しいパスワード',
		],
		[
			'Definitions were applied to policy "p", destination "d" and 2 more',
			'定義を適用しました: ポリシー "p"、宛先 "d"、ほか 2 件',
		],
		["Something new was done to the queue", null],
	]) {
		assert.equal(catalogue.recognise(english), japanese);
	}
});

consoleTest(
	"the audit trail is in Japanese, and is searched by the words that it shows",
	async ({ broker, page, visit }) => {
		await broker.rest("PUT", "queues/orders", {});
		await broker.rest("POST", "queues/orders/pause", { scope: "consumers", reason: "棚卸し" });
		await broker.rest("PUT", "queues/paused", {});
		await broker.rest("POST", "broker/reload");
		await broker.send("filler", "a");
		for (let index = 1; index <= 120; index++) {
			await broker.rest("PATCH", "queues/filler", { max_messages: index });
		}
		const paused = 'キュー "orders" を一時停止しました (コンシューマーのみ)';
		const finds = async (text, ...details) => {
			await page.getByRole("searchbox").fill(text);
			await columnIs(page, DETAIL_COLUMN, details);
		};

		await visit("audit");
		await finds("一時停止", paused);
		await finds("作成　orders", 'キュー "orders" を作成しました');
		await finds(paused, paused);
		await finds("ログイン", "セッションを開始しました");
		await finds("棚卸", paused);
		await page.getByRole("searchbox").fill("");
		await page.getByLabel("操作", { exact: true }).selectOption({ label: "再読み込み" });
		await columnIs(page, DETAIL_COLUMN, ["ブローカーの設定を再読み込みしました"]);
	},
	{ locale: "ja-JP" },
);

consoleTest(
	"refusals and causes are in Japanese, whose catalogue is not loaded for English",
	async ({ broker, page, visit }) => {
		await broker.send("orders", "a");
		await visit("queues/orders?selector=a%20%3D%20%27b");
		await sees(page, "セレクターの 5 文字目に誤りがあります。文字列を閉じる引用符がありません。");
		await broker.deadLetter("refused", undefined, "a");
		await broker.deadLetter("failed", "The broker was paused", "b");
		await visit("dead-letters");
		await sees(page, "コンシューマーが受け取りを拒否しました。");
		await sees(page, "The broker was paused");
		const url = `amqp://127.0.0.1:${broker.port}`;
		const login = { user: "nobody", password: "wrong password" };
		await broker.rest("PUT", "bridges/old", { url, remote: "a", local: "b", ...login });
		await visit("bridges");
		await sees(page, "相手のブローカーがログインを拒否しました。");
		await visit("queues/The%20broker");
		await sees(page.getByRole("alert"), /^キュー "The broker" は存在しません。/);

		const loaded = [];
		page.on("request", (request) => loaded.push(request.url()));
		await page.getByRole("button", { name: "English" }).click();
		await sees(page.getByRole("alert"), /^There is no queue/);
		assert.ok(loaded.some((file) => file.endsWith("/broker_text.js")));
		assert.deepEqual(
			loaded.filter((file) => /ja_(audit|messages)/.test(file)),
			[],
		);
	},
	{ locale: "ja-JP" },
);
