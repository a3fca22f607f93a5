/** Japanese for the Alerts page and for the help of an alert's attributes. */

/** @type {Record<string, string>} */
export const ALERT_TEXT = {
	"1 day": "1 日",
	"1 hour": "1 時間",
	"15 minutes": "15 分",
	"4 hours": "4 時間",
	"7 days": "7 日",
	Alerts: "アラート",
	"An alert tells a webhook, Slack, Teams or e-mail when something needs attention.":
		"アラートは、対応が必要になったことを Webhook、Slack、Teams、メールで知らせます。",
	"At this age (ms)": "滞留時間のしきい値 (ミリ秒)",
	"At this depth": "滞留数のしきい値",
	"Cannot notify": "通知できません",
	"Certificate authority's file": "認証局のファイル",
	Channel: "通知方法",
	"Depth of {n} or more": "滞留数が {n} 件以上",
	"E-mail": "メール",
	"End silence": "通知を再開",
	"First retry after (ms)": "最初の再送までの時間 (ミリ秒)",
	"If set, it tells about queues that hold this many messages, and nothing else.":
		"指定すると、この件数以上のメッセージがあるキューだけを知らせます。",
	"It sends a test notification, even during a silence.":
		"テスト通知を送ります。通知の停止中でも送ります。",
	"It sends nothing meanwhile. What is still firing at the end is sent then.":
		"この間は何も送りません。終了時にまだ発生中のものは、そのときに送ります。",
	"Its receiver hears nothing more, not even that something is resolved.":
		"通知先には、解消の知らせも含めて、以後何も届きません。",
	"Last sent at {time}.": "最終送信: {time}",
	Length: "期間",
	"Mail server": "メールサーバー",
	"New alert": "アラートを作成",
	"No alerts yet": "アラートはまだありません",
	"Nothing firing": "発生なし",
	"Oldest message of {time} or more": "最も古いメッセージが {time} 以上",
	"Only these causes": "対象の原因",
	"Only these destinations": "対象の宛先",
	"Only these kinds of subject": "対象の種類",
	Recipients: "送信先アドレス",
	"Send a test first": "先にテスト通知を送る",
	"Sender's address": "差出人アドレス",
	Signed: "署名あり",
	"Signing secret": "署名シークレット",
	Silence: "通知を止める",
	"Silence {name}": "{name} の通知を止める",
	Silenced: "通知停止中",
	"Silenced until {time}.": "{time} まで通知を止めています。",
	"Silence…": "通知を止める…",
	"Such as orders.>. If empty, it tells about everything that needs attention.":
		"例: orders.>。空欄なら、対応が必要なものをすべて知らせます。",
	"Such as smtp://mail.example.com:587, or smtps://mail.example.com.":
		"例: smtp://mail.example.com:587、smtps://mail.example.com",
	"Tells about": "通知する対象",
	"The receiver took the test.": "通知先がテスト通知を受け取りました。",
	"The webhook's URL. Only its host is shown afterwards.":
		"Webhook の URL です。保存後はホストだけが表示されます。",
	"Time to answer (ms)": "応答の制限時間 (ミリ秒)",
	"Use no secret": "シークレットを使わない",
	"Wait before firing (ms)": "発生までの待ち時間 (ミリ秒)",
	"Wait before resolving (ms)": "解消までの待ち時間 (ミリ秒)",
	"Wait to group (ms)": "通知をまとめる待ち時間 (ミリ秒)",
	Webhook: "Webhook",
	"Whatever needs attention": "対応が必要なものすべて",
	"{n} firing": "{n} 件発生中",
	"{n} more are firing.": "ほかに {n} 件が発生中です。",
};

/** @type {Record<string, string>} */
export const ALERT_HELP = {
	"http.public_url":
		"利用者から見たコンソールのアドレス (例: https://example.com/mq)。アラートのリンクに使います。空なら `listen.https` か `listen.http` から決まります。",
	"alert.url":
		"Webhook の `http` か `https` の URL、またはメールサーバー (`smtp://HOST:PORT`、`smtps://HOST:PORT`)。暗号化して保存し、ホストだけを表示します。",
	"alert.format": "通知の形式。`auto` なら `url` から決まります。",
	"alert.secret": "Webhook のリクエストに署名する鍵。方式は Standard Webhooks と同じです。",
	"alert.to": "メールの送信先アドレス。複数はカンマで区切ります。",
	"alert.from": "メールの差出人アドレス。未設定なら `penstock@` とホスト名です。",
	"alert.user": "メールサーバーへのログイン名、または Webhook の Basic 認証のユーザー名。",
	"alert.password": "`user` のパスワード。TLS かループバックでだけ送ります。",
	"alert.starttls":
		"`smtp` の接続を TLS に切り替えるかどうか。`auto` では、パスワードがあれば必須で、なければサーバーが対応している場合に切り替えます。ループバックでは `ca_file` がある場合だけです。",
	"alert.ca_file": "通知先の証明書を発行した認証局の PEM ファイル。未設定ならシステムのものです。",
	"alert.subjects":
		"対象の種類 (例: `queue, bridge`)。未設定ならすべてですが、`pattern`、`min_depth`、`min_age_ms` のどれかがあれば宛先とサブスクリプションだけです。",
	"alert.pattern": "名前がこのどれかに一致する宛先だけを対象にします (例: `orders.>, DLQ`)。",
	"alert.causes": "この診断の原因や警告のコードだけを対象にします (例: `full, backup_*`)。",
	"alert.min_depth":
		"要対応かどうかに代えて、メッセージがこの件数以上あるキューやサブスクリプションを対象にします。",
	"alert.min_age_ms":
		"要対応かどうかに代えて、最も古いメッセージがこの時間以上たったキューやサブスクリプションを対象にします。`min_depth` もあれば両方が条件です。",
	"alert.for_ms": "状態がこの時間続くと、アラートが発生します。",
	"alert.clear_ms": "状態がこの時間消えていると、解消とします。すぐに再発するたびに 2 倍になります。",
	"alert.group_ms": "通知は、変化がこの時間なくなるまで待ちます。待つのは最長でこの 10 倍です。",
	"alert.timeout_ms": "通知先が通知を受け取るまでの制限時間。",
	"alert.retry_delay_ms":
		"失敗した通知を再送するまでの待ち時間。試行ごとに 2 倍になり、最長は 5 分です。",
};
