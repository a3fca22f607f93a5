/**
 * The broker's sentences about alerts in Japanese; see ja_messages.js.
 * @type {Record<string, string>}
 */
export const ALERT_MESSAGES = {
	'"{1}" is no address of a console; write it like https://example.com/mq, with no query.':
		'"{1}" はコンソールのアドレスではありません。https://example.com/mq のように、クエリなしで書いてください。',
	'"{1}" is no e-mail address; write it like ops@example.com, with no name.':
		'"{1}" はメールアドレスではありません。ops@example.com のように、名前なしで書いてください。',
	"A secret that starts with whsec_ must go on in base64.":
		"whsec_ で始まる secret の続きは base64 で書いてください。",
	'Alert "{1}" cannot notify. {2}': 'アラート "{1}" は通知できません。{+2}',
	"Each of subjects": "subjects の各項目",
	"It has no url, since its definition left that out or removed it; set url.":
		"定義で省略または削除されたため、url がありません。url を設定してください。",
	"No key here decrypts its url; set url again, or bring the former secrets.key and restart.":
		"url を復号できる鍵がありません。url を設定し直すか、以前の secrets.key を戻して再起動してください。",
	"The alert's name": "アラートの名前",
	"The broker is at its limit on memory, so sends to backlogs wait; consume or purge messages, or raise limits.memory_bytes.":
		"ブローカーのメモリが上限に達したため、滞留している宛先への送信は待たされます。メッセージを受信か削除するか、limits.memory_bytes を引き上げてください。",
	'The cause "{1}" never needs attention; set min_depth or min_age_ms as well.':
		'原因 "{1}" が要対応になることはありません。min_depth か min_age_ms も設定してください。',
	'The cause "{1}" cannot fire, since other attributes exclude its subject; add {2} to subjects.':
		'原因 "{1}" は、ほかの属性で対象外になっているため発生しません。subjects に {2} を加えてください。',
	"The mail server refused mail to {1}; correct the alert's to, or check that its user and from may send there.":
		"メールサーバーが {1} 宛てのメールを拒否しました。アラートの to を修正するか、user と from にその宛先への送信が許可されているか確認してください。",
	"The password would cross the network without TLS; use https, smtps or STARTTLS.":
		"パスワードが TLS なしでネットワークを流れてしまいます。https、smtps、STARTTLS のどれかを使ってください。",
	"The receiver answered with the redirect {1}, which is not followed; set url to where it leads.":
		"通知先がリダイレクト {1} を返しました。リダイレクトはたどらないため、url に転送先を設定してください。",
	"The receiver answered with the status {1}; check its log, and the alert's url and format.":
		"通知先がステータス {1} を返しました。通知先のログと、アラートの url と format を確認してください。",
	"The receiver did not take the notification: {1}; check that it runs, and the alert's url, login and ca_file.":
		"通知先が通知を受け取りませんでした: {1}。通知先が動いていることと、アラートの url、ログイン情報、ca_file を確認してください。",
	'The token "{1}" of user "{2}" is valid only until {3}; issue another, and revoke this one.':
		'ユーザー "{2}" のトークン "{1}" の有効期限は {3} です。新しいトークンを発行し、これを失効させてください。',
	"The url of a mail server takes no login; set user and password.":
		"メールサーバーの url にはログイン情報を書けません。user と password を設定してください。",
	"There are {1} alerts, which is the limit; delete one.":
		"アラートが上限の {1} 個に達しています。どれかを削除してください。",
	'There is no alert "{1}"; check the name, or create it first.':
		'アラート "{1}" は存在しません。名前を確認するか、先に作成してください。',
	'There is no cause "{1}"; did you mean "{2}"?':
		'"{1}" という原因はありません。"{2}" の間違いではありませんか。',
	"duration_ms is missing; say how long the silence lasts.":
		"duration_ms がありません。通知を止める時間を指定してください。",
	"password needs user; set that too.": "password には user が必要です。user も設定してください。",
	"pattern, min_depth and min_age_ms choose among queues; add queue to subjects.":
		"pattern、min_depth、min_age_ms はキューを絞り込む条件です。subjects に queue を加えてください。",
	"secret and that format are for a webhook, and url is a mail server; leave them out.":
		"secret とその format は Webhook 用ですが、url はメールサーバーです。これらを外してください。",
	"to is missing; give the addresses that get the e-mail.":
		"to がありません。メールの送信先アドレスを指定してください。",
	"to, from, starttls and the format email are for a mail server, and url is a webhook; leave them out, or use an smtp:// URL.":
		"to、from、starttls と format の email はメールサーバー用ですが、url は Webhook です。これらを外すか、smtp:// の URL を使ってください。",
	"url is missing; give a webhook or a mail server, such as https://example.com/hook.":
		"url がありません。https://example.com/hook のように、Webhook かメールサーバーを指定してください。",
	"url must be like https://example.com/hook or smtp://mail.example.com:587, with no space in it.":
		"url は https://example.com/hook や smtp://mail.example.com:587 のように、空白なしで書いてください。",
};
