/** Japanese for the API's enum values, error codes and help texts. */

import { ALERT_HELP } from "./ja_alerts.js";

/**
 * Labels for the API's states, kinds, causes and actions.
 * @type {Record<string, string>}
 */
export const JAPANESE_WORDS = {
	queue: "キュー",
	topic: "トピック",
	subscription: "サブスクリプション",
	policy: "ポリシー",
	factory: "ファクトリー",
	bridge: "ブリッジ",
	alert: "アラート",
	store: "ストア",
	node: "ノード",
	connection: "接続",
	transaction: "トランザクション",
	schedule: "スケジュール",
	job: "ジョブ",
	broker: "ブローカー",
	definitions: "定義",
	user: "ユーザー",
	group: "グループ",
	token: "トークン",
	app: "アプリ",
	viewer: "閲覧者",
	operator: "オペレーター",
	admin: "管理者",
	consume: "受信",
	browse: "閲覧",
	manage: "管理",
	observe: "監視",
	administer: "システム管理",
	running: "稼働中",
	paused: "一時停止中",
	producers_paused: "プロデューサー停止中",
	consumers_paused: "コンシューマー停止中",
	ready: "配信可能",
	scheduled: "配信予約",
	in_flight: "配信中",
	retrying: "再配信待ち",
	held: "コミット待ち",
	normal: "通常",
	undeliverable: "配信不能",
	expired: "期限切れ",
	evicted: "押し出し",
	disk_low: "ディスク不足",
	memory_low: "メモリ不足",
	full: "満杯",
	prepared_transaction: "未決着",
	unacknowledged: "確認応答なし",
	open_transaction: "未コミット",
	damaged: "破損",
	no_selector_matches: "セレクター不一致",
	bridge_target_full: "ブリッジの送り先が満杯",
	not_asking: "要求なし",
	no_consumer: "コンシューマーなし",
	client_away: "クライアント未接続",
	dead_letters: "デッドレター",
	redelivery_delay: "再配信待ち",
	schedule_blocked: "送信待ち",
	retained: "Retain メッセージ",
	schedules: "スケジュール",
	taking_turns: "順番待ち",
	committing: "コミット反映中",
	held_by_move: "移動中",
	moving: "処理中",
	empty: "空",
	done: "完了",
	cancelled: "中止",
	failed: "失敗",
	active: "実行中",
	prepared: "準備済み",
	forced_commit: "強制コミット済み",
	forced_rollback: "強制ロールバック済み",
	aborted: "中断",
	create: "作成",
	configure: "設定変更",
	delete: "削除",
	pause: "一時停止",
	resume: "再開",
	silence: "通知停止",
	unsilence: "通知再開",
	move: "移動",
	copy: "コピー",
	retry: "再試行",
	reprioritize: "優先度変更",
	deliver: "即時配信",
	purge: "メッセージ削除",
	finish: "ジョブ終了",
	cancel: "中止",
	send: "送信",
	edit: "編集",
	reload: "再読み込み",
	backup: "バックアップ",
	restore: "復元",
	export: "エクスポート",
	import: "インポート",
	apply: "適用",
	close: "切断",
	commit: "コミット",
	rollback: "ロールバック",
	drain: "退避",
	forget: "記録の破棄",
	stop: "停止",
	login: "ログイン",
	login_failed: "ログイン失敗",
	restore_priorities: "優先度の復元",
	replay: "リプレイ",
	sent: "送信",
	delivered: "配信",
	acknowledged: "確認応答",
	dead_lettered: "デッドレター化",
	moved: "移動",
	copied: "コピー",
	edited: "編集",
	reprioritized: "優先度変更",
	deleted: "削除",
	restored: "復元",
	replayed: "リプレイ",
};

/**
 * A summary of each error code, shown before an error whose sentence has no translation.
 * @type {Record<string, string>}
 */
export const JAPANESE_PROBLEMS = {
	invalid: "入力が正しくありません。",
	bad_selector: "セレクターの構文が正しくありません。",
	unsupported: "この機能には対応していません。",
	unauthorized: "ユーザーまたはパスワードが正しくないか、期限が切れています。",
	forbidden: "この操作は許可されていません。",
	not_found: "見つかりません。",
	gone: "一時宛先は既に存在しません。",
	not_paused: "移動には両端の一時停止が必要です。",
	paused: "宛先が一時停止中です。",
	busy: "使用中のため実行できません。",
	already_done: "この操作はすでに実行されています。",
	precondition_failed: "設定が指定した条件と一致しません。",
	other_lines: "このキーは別の内容のインポートに使われています。",
	last_admin: "管理者がいなくなるため実行できません。",
	target_limit: "送り先の上限を超えます。",
	full: "宛先が満杯です。",
	not_empty: "メッセージが残っています。",
	too_many_consumers: "コンシューマーが多すぎます。",
	ordered_queue: "順序保証キューの優先度は変更できません。",
	wrong_state: "現在の状態では実行できません。",
	too_large: "サイズの上限を超えています。",
	too_many_requests: "混み合っています。少し待ってから再試行してください。",
	damaged: "保存されたデータが破損しています。",
	system: "システムエラーが発生しました。",
	unavailable: "ブローカーは停止処理中です。",
	disk_full: "ディスクの空きが不足しています。",
};

/**
 * The help texts of settings and attributes.
 * @type {Record<string, string>}
 */
export const JAPANESE_HELP = {
	"listen.messaging":
		"メッセージングクライアント用のアドレス。どのポートもプロトコルを自動判別します。ポート 0 は空きポートを使います。",
	"listen.http": "コンソールと REST 用のアドレス。",
	"trace.max_age_ms":
		"トレースがイベントを残す期間。既定は 24 時間で、0 にするとトレースは無効になります。",
	"trace.max_bytes":
		"ストア内のトレースの容量。超えると古いイベントから消えます。0 にするとトレースは無効になります。",
	"trash.max_age_ms":
		"オペレーターが削除したものを復元できる期間。既定は 24 時間で、0 にするとごみ箱は無効になります。",
	"trash.max_bytes":
		"各ノードのごみ箱の容量。超えると古いメッセージから完全に削除されます。0 にするとごみ箱は無効になります。",
	"retention.max_bytes":
		"各ノードで retain_ms が保持するメッセージの総容量。超えると古いものから削除されます。0 にすると保持は無効になります。",
	"backup.schedule":
		"backup.directory にバックアップを書き込む日時。ブローカーのタイムゾーンでの cron 式です (例: 30 2 * * *)。空の場合は実行しません。",
	"backup.directory":
		"定期バックアップの保存先 (例: /var/backups/penstock)。相対パスはデータディレクトリが起点です。",
	"backup.keep":
		"backup.directory に残すバックアップの数。新しいものが検証に合格すると、古いものが削除されます。",
	"backup.stall_ms": "backup.directory がこの時間応答しないと、バックアップは失敗します。",
	"store.url":
		"PostgreSQL ストア (例: postgresql://penstock@db/mq?schema=orders)。空の場合はデータディレクトリの SQLite です。",
	"cluster.listen":
		"ほかのノード向けのアドレス (例: 0.0.0.0:9701)。指定すると `store.url` のクラスターに参加します。",
	"cluster.address":
		"NAT の内側など、`cluster.listen` とホスト名では届かない場合の、ほかのノードから見たアドレス。そのホストはクライアントにも案内されます。",
	"cluster.lease_ms": "ストアへの応答がこの時間途絶えたノードは、ほかのノードに置き換えられます。",
	"node.name": "このブローカーの名前。クラスター内で一意にします。空の場合はホスト名です。",
	"auth.anonymous": "メッセージングクライアントのログインを不要にします。REST には常に必要です。",
	"auth.password_iterations": "今後設定するパスワードの PBKDF2 反復回数。",
	"destinations.auto_create": "初めて使われた宛先を自動で作成します。",
	"destinations.idle_ms":
		"自動作成された宛先は、空・未使用・未設定のままこの時間が過ぎると削除されます。",
	"definitions.file":
		"起動のたびに適用する、定義 (ポリシー、宛先、ユーザーなど) の JSON ファイル。",
	"clients.shared_ids":
		"プールのように複数の接続が同時に使えるクライアント ID (カンマ区切り、* は任意の文字列)。永続サブスクリプションは共有されます。",
	"clients.resend_window_ms":
		"プロデューサーの最後の送信またはブローカーの起動から、再送を検出して捨てる期間。",
	"limits.message_bytes": "宛先の設定にかかわらず、ブローカーが受け付ける本文の最大サイズ。",
	"limits.transaction_bytes":
		"1 つの接続が未完了のトランザクションで送信できる量、および準備済み XA ブランチ全体の送信量の上限。",
	"limits.parked_bytes": "一時停止中または満杯の宛先で待機できる、1 接続あたりの送信量。",
	"limits.login_ms": "この時間内にログインしないクライアントは切断されます。",
	"limits.stall_ms":
		"フレームや要求の途中、または読み取りを止めたまま、この時間に 4 KiB も進まないクライアントは切断されます。",
	"listen.messaging_tls": "TLS のメッセージングクライアント用アドレス。例: 0.0.0.0:61617, 0.0.0.0:8883",
	"listen.https": "TLS のコンソールと REST 用アドレス。例: 0.0.0.0:9743",
	"tls.certificate":
		"ブローカーの証明書とチェーンの PEM ファイル。空の場合は自動的に作成、更新します。",
	"tls.key":
		"その秘密鍵の PEM ファイル (パスフレーズなし)。空の場合は証明書のファイルから読みます。",
	"tls.client_crl":
		"クライアント証明書を発行する各認証局の最新の失効リストを含む PEM ファイル。再読み込みで読み直します。",
	"tls.client_ca":
		"認証局の PEM ファイル。その証明書を持つクライアントは、コモンネームのユーザーとしてログインします。",
	"tls.require_client_certificate": "その証明書を持たない TLS クライアントを拒否します。",
	"http.base_path":
		"コンソールと REST を追加で提供するパス (例: /mq)。パスをそのまま渡すプロキシ向けです。",
	"http.trusted_proxies":
		"転送ヘッダーと PROXY プロトコルを信頼するアドレスと範囲 (例: 10.0.0.0/24、カンマ区切り)。",
	"http.proxy_headers":
		"信頼するプロキシが書くヘッダー。auto では、X-Forwarded-For がない要求に限り Forwarded を読みます。",
	"mqtt.max_in_flight":
		"確認応答を待たずに MQTT クライアントへ送る、QoS 1 と 2 のメッセージ数の上限。MQTT 5 のクライアントは、これより少ない数を指定できます。",
	"mqtt.max_keep_alive_ms":
		"MQTT 5 クライアントのキープアライブ間隔の上限。超えるクライアントには、この値を使うよう通知します。0 の場合はクライアントが決めます。",
	"mqtt.max_session_expiry_ms":
		"MQTT セッションとそのメッセージを、切断後に残す時間の上限。次の接続から適用されます。0 の場合はクライアントが決め、MQTT 3 の永続セッションは無期限になります。",
	"node.aliases":
		"クライアントがこのブローカーに使う別名とアドレス (カンマ区切り)。コンソールが受け付け、自動作成の証明書にも入ります。",
	"auth.source": "ログインの確認方法。local、ldap、pam、oidc、またはカンマ区切りで順に複数。",
	"directory.admin_groups":
		"メンバーが admin ロールになる LDAP、PAM、ID プロバイダーのグループ。名前はカンマ、DN はセミコロンで区切ります。",
	"directory.operator_groups": "同じく operator ロールのグループ。",
	"directory.viewer_groups": "同じく viewer ロールのグループ。",
	"directory.app_groups": "同じく app ロールのグループ。",
	"directory.recheck_ms": "パスワードやロールをディレクトリに再確認するまでの時間。",
	"ldap.url": "例: ldaps://ldap.example.com。カンマ区切りで複数指定すると順に試します。",
	"ldap.start_tls":
		"ldap:// のサーバーに StartTLS を必須とします。無効にするとパスワードが平文で流れます。",
	"ldap.ca": "サーバーを保証する認証局の PEM ファイル。空の場合はシステムのものを使います。",
	"ldap.bind_dn": "ユーザーとグループを検索するアカウント。空の場合は匿名で検索します。",
	"ldap.password_file": "そのアカウントのパスワードを記したファイル。",
	"ldap.base": "ユーザーとグループの検索起点。例: dc=example,dc=com",
	"ldap.user_attribute": "ログイン名の属性。Active Directory では sAMAccountName。",
	"ldap.user_filter": "ユーザーのエントリーが満たすべき追加のフィルター。",
	"ldap.group_base": "名前で指定したグループを探す起点のエントリー。空の場合は `ldap.base` です。",
	"ldap.group_filter":
		"メンバーを含むグループに一致するフィルター。{dn} はユーザーまたは入れ子のグループの DN、{user} はユーザー名です。",
	"ldap.timeout_ms": "サーバーの各応答を待つ時間。",
	"pam.service": "PAM サービスの名前。",
	"pam.directory": "そのファイルの場所。空の場合は /etc/pam.d。",
	"oidc.issuer":
		"OpenID Connect プロバイダーの URL。例: https://login.example.com/realms/main",
	"oidc.client_id":
		"プロバイダーに登録したコンソールのクライアント ID。空の場合、コンソールはシングルサインオンを提供しません。",
	"oidc.client_secret_file":
		"oidc.client_id のシークレットを記したファイル。空の場合、コンソールはパブリッククライアントになります。",
	"oidc.audience":
		"アクセストークンが示すべきオーディエンス。複数の場合はカンマで区切ります。空の場合は oidc.client_id。",
	"oidc.scopes": "コンソールがプロバイダーに要求するスコープ。",
	"oidc.name_claim":
		"ユーザー名を持つクレーム。カンマで区切って複数指定すると、トークンにある最初のものを使います。",
	"oidc.groups_claim":
		"ユーザーのグループを持つクレーム。複数の場合はカンマで区切ります。入れ子のクレームは realm_access.roles のようにドットでたどります。",
	"oidc.ca":
		"プロバイダーを保証する認証局の PEM ファイル。空の場合はシステムのものを使います。",
	"oidc.require_tls":
		"ループバック以外のプロバイダーに https:// を必須にします。無効にすると、通信経路上の第三者がログインを偽造できます。",
	"oidc.refresh_ms":
		"プロバイダーの鍵を取得する間隔。取り下げられた鍵は、最長でこの時間だけ使えます。",
	"oidc.timeout_ms": "プロバイダーの各応答を待つ時間。",
	"log.format": "ログの各行を文にするか、JSON オブジェクトにするか。",
	"limits.memory_bytes":
		"待機中のメッセージ (1 件約 8 バイト)、宛先、コンシューマー、トランザクション、バッファー、キャッシュに使うメモリ。上限に達すると、大きなメッセージと滞留のある宛先への送信は待機します。0 はマシンのメモリ、またはそれより低いサービスやコンテナーの上限の半分です。",
	"limits.disk_bytes":
		"保存データがこのサイズを超えると、永続メッセージの送信は待機します。0 は無制限です。",
	"limits.disk_free_bytes":
		"コンシューマーが常に受信を続けられるように残す空き容量。下回ると、永続メッセージの送信は待機します。",
	"limits.connections": "メッセージング接続とリースの最大数。超える接続は拒否されます。",
	"memory.cache_bytes":
		"メモリに保持するメッセージの量。残りは必要になる前にディスクから読み込みます。",
	"memory.uncommitted_bytes":
		"ディスクへ書き込み中の変更の量。超えるとプロデューサーは待機します。",
	"memory.resend_bytes":
		"再送の検出に使うメモリ (プロデューサーまたはキーごとに約 400 バイト)。超えると、最も多く使っているユーザーと宛先の分から忘れます。インポートの進捗にも、これとは別に同じ量まで使います。",
	"stomp.heart_beat_ms": "ブローカーが受け入れるハートビートの最短間隔 (双方向)。",
	"attention.after_ms": "メッセージがこの時間滞ると、要対応になります。",
	"audit.max_bytes":
		"ストア内の監査ログの大きさ (1 件あたり約 170 バイト)。超えると古いものから削除します。",
	"audit.max_entries": "監査ログに残す件数。0 は収まるだけ残します。",
	"audit.max_age_ms": "監査ログの保存期間。既定値は 365 日です。",
	"log.level": "標準エラー出力に書くログの詳しさ。",
	"destination.max_messages": "キュー、またはトピックの各サブスクリプションの最大メッセージ数。",
	"destination.max_bytes": "キュー、またはトピックの各サブスクリプションの本文の合計サイズの上限。",
	"destination.max_message_bytes": "本文の最大サイズ。limits.message_bytes も適用されます。",
	"destination.max_producers": "送信したことのある接続の最大数。",
	"destination.max_consumers": "コンシューマーの最大数。",
	"destination.max_active_consumers":
		"メッセージを受け取るコンシューマーの最大数。後から来たものは待機し、順に引き継ぎます。",
	"destination.limit_behavior":
		"max_messages または max_bytes に達したとき、プロデューサーを待たせるか、エラーにするか、待機中のメッセージを取り除くかを決めます。",
	"destination.paused_send":
		"プロデューサーの一時停止中に、送信を待たせるかエラーにするかを決めます。",
	"destination.no_acknowledge": "コンシューマーの指定にかかわらず、配信した時点で完了とします。",
	"destination.ordered":
		"キューのみ。コンシューマーを 1 つに限り、失敗したメッセージを追い越させません。",
	"destination.trace": "この宛先でトレースに記録するメッセージの範囲。",
	"destination.retain_ms":
		"受信済み、期限切れ、押し出されたメッセージを、閲覧やリプレイのために保持する期間。null の場合は保持しません。",
	"destination.local_only": "クラスターでは、所有ノード上のコンシューマーにだけ配信します。",
	"destination.ack_timeout_ms":
		"プリフェッチ分も含め、これより長くメッセージを保持したコンシューマーは切断されます。",
	"destination.max_redeliveries": "最初の配信が失敗した後の再配信回数。",
	"destination.redelivery_delay_ms": "最初の再配信までの待ち時間。",
	"destination.redelivery_multiplier": "再配信のたびに、待ち時間をこの倍率で延ばします。",
	"destination.redelivery_max_delay_ms": "再配信までの最長の待ち時間。",
	"destination.forward_to":
		"各メッセージのコピーを受け取るキュー、および `topic://NAME` と書いたトピック。それぞれにセレクターを指定できます。",
	"destination.forward_only":
		"`forward_to` で転送したメッセージを、この宛先には残さないかどうか。",
	"destination.virtual_prefix":
		"トピック用: `Group.*.` のようなこの接頭辞にトピック名を続けた名前のキューすべてが、各メッセージのコピーを受け取ります。",
	"destination.selector_aware":
		"キュー用: トピックからのコピーのうち、コンシューマーのセレクターに一致するものだけを受け取ります。",
	"destination.last_value_key":
		"プロパティ名。このプロパティの値が同じ待機中のメッセージを、新しいメッセージが置き換えます。",
	"destination.history_messages":
		"トピック用: 遡及コンシューマーのためにメモリーに保持する最新メッセージの数。",
	"destination.history_bytes":
		"トピック用: 遡及コンシューマーのために保持するメッセージの最大バイト数。",
	"destination.history_ms":
		"トピック用: 遡及コンシューマーのためにメッセージを保持する時間。",
	"destination.dead_letter_queue":
		"再配信回数を使い切ったメッセージの送り先。空欄の場合は破棄します。`${name}` はその宛先自身の名前を表します。",
	"destination.dead_letter_expired": "期限切れのメッセージもデッドレターキューに送ります。",
	"destination.dead_letter_non_persistent":
		"非永続メッセージと、一時キューや非永続サブスクリプションのメッセージにも dead_letter_expired を適用します。",
	"destination.non_durable_max_messages":
		"トピックのみ。各非永続サブスクリプションで待機できる最大メッセージ数。既定値は max_messages も max_bytes もない場合にだけ適用されます。",
	"destination.non_durable_max_bytes":
		"トピックのみ。各非永続サブスクリプションで待機できる本文の合計サイズ。既定値は max_messages も max_bytes もない場合にだけ適用されます。",
	"destination.non_durable_limit_behavior":
		"トピックのみ。非永続サブスクリプションが上限に達したときの動作。same の場合は limit_behavior に従います。",
	"destination.non_durable_stall_ms":
		"トピックのみ。プロデューサーを待たせている非永続サブスクライバーは、これより長く受信も確認応答もしないと切断されます。",
	"destination.dead_letter_evicted":
		"上限のために取り除かれたメッセージもデッドレターキューに送ります。",
	"factory.addresses":
		"HOST:PORT (複数はカンマ区切り)。空欄の場合は、このブローカーの最初のメッセージングアドレスです。",
	"factory.tls":
		"TLS で接続します。null の場合、addresses が null で listen.messaging_tls があれば TLS を使います。",
	"factory.client_id":
		"接続のクライアント ID。同時に複数使う場合は clients.shared_ids に追加してください。",
	"factory.xa": "XAConnectionFactory を作ります。",
	"factory.prefetch":
		"各コンシューマーに先送りするメッセージ数。0 はプル型で、リスナーは使えません。空欄の場合はクライアントの既定値です。",
	"factory.reconnect": "接続が切れても再接続します。オフの場合は最初のアドレスだけを使います。",
	"factory.reconnect_attempts": "アプリケーションに例外を返すまでの試行回数。",
	"factory.reconnect_delay_ms": "最初の再接続までの待ち時間。試行のたびに倍になります。",
	"factory.reconnect_max_delay_ms": "再接続の最長の待ち時間。",
	"factory.max_redeliveries":
		"クライアントが自分で行う再配信の回数。0 の場合は宛先の属性だけに従います。",
	"factory.redelivery_delay_ms": "その再配信ごとの待ち時間。",
	"amqp.idle_ms":
		"この時間何も送らない AMQP クライアントを切断します。ハートビートはその半分の間隔で求めます。0 の場合は切断しません。",
	"amqp.scram":
		"AMQP クライアントに SCRAM-SHA-256 を提示するかどうか。auto では、ディレクトリでパスワードを確認せず、反復回数が Cyrus SASL の上限 65,536 を超えるパスワードがない場合だけ提示します。",
	"websocket.origins":
		"パスワードなしで（匿名または証明書で）接続できる Web ページ。例: https://*.example.com。複数はカンマで区切ります。パスワードがあればどのページも接続できます。",
	"bridge.direction": "相手のブローカーからメッセージを受け取るか、相手へ送るか。",
	"bridge.url":
		"相手のブローカー。amqp://、amqps://、stomp://、stomps:// に続けて HOST:PORT を書きます。必須です。",
	"bridge.remote":
		"相手側の宛先。orders や /queue/orders など、相手のブローカーの書き方で指定します。必須です。",
	"bridge.remote_type": "その種類。トピックからは永続サブスクリプションで受け取ります。",
	"bridge.local": "こちら側の宛先。必須です。",
	"bridge.local_type": "その種類。トピックからは永続サブスクリプションで送ります。",
	"bridge.selector": "これに一致するメッセージだけを運びます。",
	"bridge.user": "相手のブローカーへのログイン名。",
	"bridge.password": "そのパスワード。再表示はされず、url を変えるときは入力し直します。",
	"bridge.virtual_host":
		"null の場合、AMQP では url のホスト、STOMP では / になります。",
	"bridge.ca_file":
		"相手を保証する認証局の PEM ファイル（このブローカーのマシン上）。null の場合はシステムのものを使います。",
	"bridge.window": "同時に運搬中にできるメッセージ数。",
	"bridge.remembered_ids":
		"受け取ったメッセージのうち、再び届いたときに重複と分かる直近の件数。1 件あたり約 50 バイトです。",
	"bridge.heart_beat_ms":
		"相手のブローカーに生存通知を求める間隔。その 3 倍の間届かなければ切断とみなします。",
	"bridge.reconnect_delay_ms": "最初の再接続までの待ち時間。試行ごとに 2 倍になります。",
	"bridge.reconnect_max_delay_ms": "再接続の最長の待ち時間。",
	...ALERT_HELP,
};
