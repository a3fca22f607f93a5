/**
 * The broker's sentences on faulty requests in Japanese, by their templates.
 * @type {Record<string, string>}
 */
export const REQUEST_MESSAGES = {
	"The broker is stopping; try again once it is back.":
		"ブローカーは停止処理中です。起動してから再試行してください。",
	"{1}: {2}": "{+1}: {+2}",
	"{1}[{2}]: {3}": "{1}[{2}]: {+3}",
	"Each grant must be such as {\"pattern\": \"orders.>\", \"rights\": [\"send\"]}.":
		"権限はそれぞれ {\"pattern\": \"orders.>\", \"rights\": [\"send\"]} の形式で指定してください。",
	"A grant's pattern": "権限のパターン",
	"Every grant includes observe, so leave it out. A viewer's grant has only a pattern, as in --grant '=orders.>'.":
		"observe はどの権限の付与にも含まれるため、指定しないでください。閲覧者には、--grant '=orders.>' のようにパターンだけを指定します。",
	"grants must be a list, or null for every destination.":
		"grants にはリストを指定してください。すべての宛先を対象にする場合は null にします。",
	"role is missing; give admin, operator, viewer, app or backup.":
		"role がありません。admin、operator、viewer、app、backup のいずれかを指定してください。",
	"This needs the old password; send it by Basic.":
		"現在のパスワードが必要です。Basic 認証で送信してください。",
	"Your password is the directory's; change it there.":
		"パスワードはディレクトリで管理されています。ディレクトリ側で変更してください。",
	"password is missing; give the new one.":
		"password がありません。新しいパスワードを指定してください。",
	"expires_at stands in place of ttl_ms; give one of them.":
		"expires_at と ttl_ms は、どちらか一方だけを指定してください。",
	"Each of forward_to must be a queue's name, or such as {\"queue\": \"east\", \"selector\": \"region = 'east'\"}.":
		"forward_to の各項目は、キュー名か {\"queue\": \"east\", \"selector\": \"region = 'east'\"} の形式で指定してください。",
	"{1}{2} must be a list of up to {3} strings.":
		"{1}{2} には {3} 個までの文字列のリストを指定してください。",
	"Each of terms must be an object, such as {\"text\": \"orders\"}.":
		"terms の各項目は {\"text\": \"orders\"} のようなオブジェクトにしてください。",
	"parameter terms": "パラメーター terms の値",
	"terms must be a list of up to {1} terms; search for fewer words.":
		"terms には {1} 語までのリストを指定してください。検索する語を減らしてください。",
	"This broker is a standby, and serves only after it has taken over; use the active broker.":
		"このブローカーはスタンバイで、引き継ぎが終わるまで要求を処理しません。稼働中のブローカーを使ってください。",
	"The broker is not serving; try again later.":
		"ブローカーは現在サービスを提供していません。しばらくしてから再試行してください。",
	"The broker's store is away or slow; see its log or console.":
		"ブローカーのストアに接続できないか、応答が遅れています。ログまたはコンソールを確認してください。",
	"Some destinations are changing owner or out of reach, so the totals may leave them out; see the nodes, and ask again.":
		"所有ノードの交代中または到達できない宛先があり、合計に含まれていない可能性があります。ノードを確認してから再試行してください。",
	"No node that serves this can be reached; see the nodes and the broker's warnings, and try again.":
		"この要求を処理できるノードに到達できません。ノードとブローカーの警告を確認してから再試行してください。",
	"The node that was carrying this out has gone, so it may or may not have been done; look, or repeat it with its Idempotency-Key.":
		"処理中のノードが停止したため、実行されたかどうか分かりません。結果を確認するか、同じ Idempotency-Key で繰り返してください。",
	"There is no connection {1}; it may have closed.":
		"接続 {1} はありません。切断された可能性があります。",
	"There is nothing at {1}; the console is at /, and the API under /api/v1. If a proxy passes on a longer path, set http.base_path.":
		"{1} には何もありません。コンソールは /、API は /api/v1 の下にあります。プロキシがより長いパスを渡す場合は、http.base_path を設定してください。",
	"{1} is missing; add it.": "{1} がありません。追加してください。",
	"It must be an object, such as {\"name\": \"orders\"}.":
		"{\"name\": \"orders\"} のようなオブジェクトにしてください。",
	"It is declared twice; keep one.": "2 回定義されています。どちらか一方だけを残してください。",
	"The differences are not those that the dry run listed, so nothing was changed; confirm the new list.":
		"差分が事前に確認した内容と異なるため、何も変更していません。新しい一覧を確認してください。",
	"{1} must be a list.": "{1} にはリストを指定してください。",
	"It must be an object, such as {\"destinations\": []}.":
		"{\"destinations\": []} のようなオブジェクトにしてください。",
	"{1} {2}[{3}]: {4}": "{+1}{2}[{3}]: {+4}",
	"It was applied only in part; apply it again.":
		"一部だけが適用されました。もう一度適用してください。",
	"Nothing was changed.": "何も変更していません。",
	"Node \"{1}\" is of a version without this route; upgrade it.":
		"ノード \"{1}\" のバージョンにはこのルートがありません。アップグレードしてください。",
	"{1} streams of events are open, which is the limit; close one.":
		"イベントストリーム数が上限の {1} に達しています。どれかを閉じてください。",
	"The reason has {1} bytes, and the limit is {2}; shorten it.":
		"理由が {1} バイトあり、上限の {2} バイトを超えています。短くしてください。",
	"The body is a list; send a JSON object.":
		"本文がリストになっています。JSON オブジェクトを送信してください。",
	"{1}job is no id; use the `id` of a job.":
		"{1}job が ID ではありません。ジョブの id を指定してください。",
	"origin is missing; give the name of the destination too.":
		"origin がありません。宛先の名前も指定してください。",
	"ids must be ids as browsing gives them, with commas between.":
		"ids には、閲覧で得た ID をカンマ区切りで指定してください。",
	"{1}ids must be a list of ids.": "{1}ids には ID のリストを指定してください。",
	"{1}ids[{2}] is no id; use each `id` as browsing gives it.":
		"{1}ids[{2}] が ID ではありません。閲覧で得た id をそのまま指定してください。",
	"The login has ended; log in again.": "ログインが終了しました。ログインし直してください。",
	"The route has no rule, so nobody may use it.":
		"このルートには権限の規則がないため、誰も使えません。",
	"The Basic login is malformed; send USER:PASSWORD in base64.":
		"Basic 認証の形式が不正です。USER:PASSWORD を base64 で送信してください。",
	"The session or token is unknown or has expired; log in again.":
		"セッションまたはトークンが不明か、期限切れです。ログインし直してください。",
	"A cookie alone cannot change anything; use the console, or Basic or Bearer.":
		"Cookie だけでは変更できません。コンソール、Basic 認証、または Bearer 認証を使ってください。",
	"The broker does not know itself by the name \"{1}\"; use its address, or add the name to the setting node.aliases.":
		"\"{1}\" はこのブローカーの名前として登録されていません。アドレスで接続するか、設定 node.aliases に名前を追加してください。",
	"The request comes from a page at an address that the broker does not know, through a proxy that it does not trust; if {1} is your proxy, add it to the setting http.trusted_proxies.":
		"ブローカーが知らないアドレスのページから、信頼していないプロキシを経由して届いた要求です。{1} がお使いのプロキシであれば、設定 http.trusted_proxies に追加してください。",
	"\"{1}\" is no base path; write it like /mq, with at most {2} letters, digits and characters of -._~/.":
		"\"{1}\" はベースパスとして使えません。/mq のように、英数字と -._~/ を使って {2} 文字以内で指定してください。",
	"The API itself is at /api/v1; choose another path, such as /mq.":
		"/api/v1 は API 自体のパスです。/mq など、別のパスを選んでください。",
	"\"{1}\" is no IP address or range; write it like 10.0.0.5, 10.0.0.0/24 or ::1, with no name or port.":
		"\"{1}\" は IP アドレスでも範囲でもありません。ホスト名やポートを付けず、10.0.0.5、10.0.0.0/24、::1 のように指定してください。",
	"The request comes from another site's page; use the console, or a client that is not a browser.":
		"ほかのサイトのページからの要求です。コンソールか、ブラウザー以外のクライアントを使ってください。",
	"This needs a login; send a user and password by Basic, or a token by Bearer.":
		"ログインが必要です。Basic 認証でユーザーとパスワードを、または Bearer 認証でトークンを送信してください。",
	"A token cannot renew itself; log in with the password.":
		"トークンで自身を更新することはできません。パスワードでログインしてください。",
	"The client closed its side of the connection before the answer; keep it open until that has come.":
		"応答の前にクライアントが接続を閉じました。応答が届くまで開いたままにしてください。",
	"Lines 1 to {1} were imported, and no others. {2}":
		"1 行目から {1} 行目までだけをインポートしました。{+2}",
	"Nothing was imported. {1}": "何もインポートしていません。{+1}",
	"Line {1}: {2}": "{1} 行目: {+2}",
	"Each line must be one object, such as {\"body\": \"text\"}, with no list or comment around it.":
		"各行は {\"body\": \"text\"} のような 1 つのオブジェクトとし、リストやコメントで囲まないでください。",
	"Line {1} passes the limit of {2} bytes; put each message on a line of its own.":
		"{1} 行目が上限の {2} バイトを超えています。メッセージは 1 行に 1 件ずつ書いてください。",
	"The JSON nests deeper than {1} levels; send a nested body as a string.":
		"JSON の入れ子が {1} 段を超えています。入れ子の本文は文字列として送信してください。",
	"The JSON has more than {1} values; send it in several requests.":
		"JSON の値が {1} 個を超えています。何回かに分けて送信してください。",
	"The {1} looks like UTF-16; write the JSON as UTF-8.":
		"{+1}が UTF-16 のようです。JSON は UTF-8 で書いてください。",
	"line {1}, {2}": "{1} 行目の {2}",
	"The {1} is not valid JSON at {2}column {3}: {4}; correct it, and write it as UTF-8.":
		"{+1}が正しい JSON ではありません ({+2}{3} 文字目: {4})。修正し、UTF-8 で書いてください。",
	"\"{1}\" in the URL has a stray %; write a percent sign as %25.":
		"URL の \"{1}\" に余分な % があります。パーセント記号は %25 と書いてください。",
	"\"{1}\" in the URL is not UTF-8; encode it as that.":
		"URL の \"{1}\" が UTF-8 ではありません。UTF-8 でエンコードしてください。",
	"There is no {1} \"{2}{3}\" here; {4}{5}.": "ここに{+1} \"{2}{3}\" は指定できません。{+4}{5}。",
	parameter: "パラメーター",
	field: "フィールド",
	"the choices are: {1}": "指定できるもの: {1}",
	"leave it out": "取り除いてください",
	"{1}{2} must be a string.": "{1}{2} には文字列を指定してください。",
	"{1}{2} must be true or false.": "{1}{2} には true または false を指定してください。",
	"{1}{2} must be a whole number from {3} to {4}.":
		"{1}{2} には {3} から {4} までの整数を指定してください。",
	"{1}{2}": "{1}{+2}",
	"{1}{2} must be a list of words.": "{1}{2} には語のリストを指定してください。",
	"{1}{2} must be a time with its zone, year first, such as 2026-01-31T09:30:00Z, or a number of milliseconds since 1970.":
		"{1}{2} には、2026-01-31T09:30:00Z のように年から始まるタイムゾーン付きの日時か、1970 年からのミリ秒数を指定してください。",
	"{1}{2} must be an object.": "{1}{2} にはオブジェクトを指定してください。",
	"{1}{2} must be a string, a number, true, false or null.":
		"{1}{2} には文字列、数値、true、false、null のいずれかを指定してください。",
	"{1}name is missing; give the destination's name.":
		"{1}name がありません。宛先の名前を指定してください。",
	"{1}subscription must be the id of a subscription, and the type topic.":
		"{1}subscription にはサブスクリプションの ID を指定し、type は topic にしてください。",
	"That cursor is not one of this list's; pass on `next` as it came.":
		"そのカーソルはこの一覧のものではありません。next の値をそのまま渡してください。",
	"wait must be a number of seconds from 0 to {1}.":
		"wait には 0 から {1} までの秒数を指定してください。",
	"to is missing; name the target, as in {\"to\": {\"type\": \"queue\", \"name\": \"x\"}}.":
		"to がありません。{\"to\": {\"type\": \"queue\", \"name\": \"x\"}} のように送り先を指定してください。",
	"priority is missing; give one from 0 to 9.":
		"priority がありません。0 から 9 の値を指定してください。",
	"lease is missing or is no id; give it as receive did.":
		"lease がないか、ID ではありません。receive が返した値を指定してください。",
	"lease_ms needs ids, since settling every message ends the lease; to only extend it, give \"ids\": [].":
		"すべてのメッセージを確定するとリースが終わるため、lease_ms には ids が必要です。延長だけの場合は \"ids\": [] を指定してください。",
	"body_text stands in place of body and body_base64; give one of them.":
		"body_text、body、body_base64 は、どれか 1 つだけを指定してください。",
	"body or body_base64 is needed, and not both.":
		"body と body_base64 のどちらか一方を指定してください。",
	"body_base64 is not base64; for text, use body.":
		"body_base64 が base64 ではありません。テキストには body を使ってください。",
	"A body of type {1} cannot be given as text; use body_base64 as an export gives it, or another body_type.":
		"{1} 形式の本文はテキストでは指定できません。エクスポートした body_base64 を使うか、別の body_type にしてください。",
	"The name in reply_to": "reply_to の名前",
	"{1} must be a string.": "{1} には文字列を指定してください。",
	"deliver_at stands in place of delay_ms; give one of them.":
		"deliver_at と delay_ms は、どちらか一方だけを指定してください。",
	"amqp_base64 is not base64; give it as it was exported.":
		"amqp_base64 が base64 ではありません。エクスポートしたまま指定してください。",
	"An edit cannot set JMSXUserID, which names the sender; leave it, or remove it with null.":
		"JMSXUserID は送信者を表すため、編集では設定できません。そのままにするか、null で削除してください。",
	"The subscription in {1} is too long to be one; correct it.":
		"{1} のサブスクリプション名が長すぎます。修正してください。",
	"history must be a list of up to {1} hops.":
		"history には {1} 件までの経路のリストを指定してください。",
	"The body is cut short or damaged; import from an export, not from a list.":
		"本文が途中で切れているか、破損しています。一覧ではなく、エクスポートしたファイルをインポートしてください。",
	"A message must be an object, such as {\"body\": \"text\"}.":
		"メッセージは {\"body\": \"text\"} のようなオブジェクトにしてください。",
	"Nothing was sent, because of the message at index {1}. {2}":
		"インデックス {1} のメッセージに問題があるため、何も送信していません。{+2}",
	"The list has {1} messages, and the limit is {2}; send it in several requests.":
		"リストのメッセージが {1} 件あり、上限の {2} 件を超えています。何回かに分けて送信してください。",
	"Message {1} has not been edited; leave out `original`.":
		"メッセージ {1} は編集されていません。original を外してください。",
	"There is no message {1} here; it may have been consumed or moved.":
		"ここにメッセージ {1} はありません。受信または移動された可能性があります。",
	"The message is damaged in the store; restore a backup, or purge it.":
		"ストア内のメッセージが破損しています。バックアップから復元するか、そのメッセージを削除してください。",
	"properties.{1} must be a string, a number, true, false or null.":
		"properties.{1} には文字列、数値、true、false、null のいずれかを指定してください。",
	"properties.{1} is no {2}; correct it, or its type in property_types.":
		"properties.{1} は {2} 型の値ではありません。値か、property_types の型を修正してください。",
	"Nothing has the id \"{1}\"; use an id as the API gave it.":
		"ID \"{1}\" に該当するものはありません。API が返した ID を使ってください。",
	"{1} takes only {2}; use that.": "{1} が受け付けるのは {2} だけです。",
	"There is no route {1}; check the path, and write a slash in a name as %2F. Behind a proxy, check http.base_path, and write such a name as _ with ?name=NAME.":
		"ルート {1} は存在しません。パスを確認し、名前の中のスラッシュは %2F と書いてください。プロキシ経由の場合は http.base_path を確認し、そのような名前は _ と書いて ?name=NAME で渡してください。",
	"id is missing; give a message id or a correlation id.":
		"id がありません。メッセージ ID または相関 ID を指定してください。",
	"The request's body passes the limit of {1} bytes; send it in several requests.":
		"要求の本文が上限の {1} バイトを超えています。何回かに分けて送信してください。",
	"The parameter \"{1}\" is given twice; give it once.":
		"パラメーター \"{1}\" が 2 回指定されています。1 回にしてください。",
	"TLS is off; set listen.messaging_tls or listen.https, and restart.":
		"TLS は無効です。listen.messaging_tls または listen.https を設定し、再起動してください。",
	body: "本文",
	file: "ファイル",
	line: "行",
	"{1} is empty or malformed; give the ETag of an earlier answer, or *.":
		"{1} が空か、形式が正しくありません。以前の応答の ETag か * を指定してください。",
	"It does not exist, so If-Match fails and nothing was changed; to create it, leave that header out.":
		"対象が存在せず If-Match が成立しないため、何も変更していません。作成するには、このヘッダーを外してください。",
	"The configuration no longer has the tag in If-Match, so nothing was done; read it again, and use its new ETag.":
		"設定のタグが If-Match と一致しないため、何も実行していません。読み込み直して、新しい ETag を使ってください。",
	"It exists already, so If-None-Match fails and nothing was changed; change it instead, or choose another name.":
		"既に存在し If-None-Match が成立しないため、何も変更していません。それを変更するか、別の名前を選んでください。",
	"The configuration has a tag in If-None-Match, so nothing was changed; to change it all the same, leave that header out.":
		"設定のタグが If-None-Match に含まれるため、何も変更していません。それでも変更するには、このヘッダーを外してください。",
	"This route has no ETag, so it cannot honour {1}; leave that header out.":
		"このルートには ETag がないため、{1} には対応できません。このヘッダーを外してください。",
	"The broker keeps no times of changes, so it cannot honour If-Unmodified-Since; use If-Match.":
		"ブローカーは変更時刻を保持しないため、If-Unmodified-Since には対応できません。If-Match を使ってください。",
	"In a cluster, the ETag covers only the settings that all nodes share; change a node's own settings without If-Match or If-None-Match.":
		"クラスターでは、ETag の対象は全ノード共通の設定だけです。ノード固有の設定は If-Match や If-None-Match を付けずに変更してください。",
	"Other definitions are being applied, so nothing was changed; read them again, and use their new ETag.":
		"別の定義を適用中のため、何も変更していません。読み込み直して、新しい ETag を使ってください。",
	"A queue was changed while the definitions were being applied, so they were applied only in part; read them again, and use their new ETag.":
		"定義の適用中にキューが変更されたため、一部だけが適用されました。読み込み直して、新しい ETag を使ってください。",
	"The document is empty; check that it is the right file, and that it was saved.":
		"内容が空です。正しいファイルか、保存されているかを確認してください。",
	"An earlier request made this token, and its secret cannot be shown again; if that was lost, revoke the token and make another.":
		"このトークンは先の要求で作成済みで、シークレットは再表示できません。控えていない場合は、トークンを失効させて作り直してください。",
	"An earlier request did this, and its answer was too large to keep; look at the result instead.":
		"先の要求で実行済みですが、応答が大きいため保存されていません。結果を直接確認してください。",
	"That Idempotency-Key belongs to another request; use a new key.":
		"その Idempotency-Key は別の要求で使われています。新しいキーを使ってください。",
	"Another node has taken this over; repeat the request with its Idempotency-Key.":
		"別のノードが処理を引き継ぎました。同じ Idempotency-Key で要求を繰り返してください。",
	"The Idempotency-Key is missing; give the one that the import had.":
		"Idempotency-Key がありません。そのインポートで使ったキーを指定してください。",
	"That Idempotency-Key belongs to an import of other lines; send the same file, or use a new key.":
		"その Idempotency-Key は別の内容のインポートで使われています。同じファイルを送るか、新しいキーを使ってください。",
	"mark is empty; give the `mark` of a dry run, or leave it out.":
		"mark が空です。dry_run が返した mark を指定するか、省略してください。",
	"There is no {1} \"{2}\" here; the choices are: {3}.":
		"ここに{+1} \"{2}\" は指定できません。指定できるもの: {3}。",
	"There is no {1} \"{2}\" here; leave it out.":
		"ここに{+1} \"{2}\" は指定できません。取り除いてください。",
	"type and subscription need destination; add it.":
		"type と subscription には destination が必要です。追加してください。",
	"Only a topic has subscriptions; leave out type or subscription.":
		"サブスクリプションがあるのはトピックだけです。type か subscription を外してください。",
};
