/*
 * Converts the users of <simpleAuthenticationPlugin> and of JAAS's property files. Each gets the
 * role `app`. Any thread.
 */

#include "admin/accounts/accounts.h"
#include "admin/convert/authorization_map.h"
#include "admin/convert/parts.h"
#include "base/text.h"
#include "format/keywords.h"

/* The user that a new store starts with. */
#define FIRST_ADMIN "admin"

struct user_reader {
	struct conversion *conversion;
	json_t *rights_by_group; /* NULL if nobody is restricted */
	json_t *seen;            /* an object whose keys are the users so far */
};

struct source_user {
	struct xml_element *element;
	struct slice name;
	struct slice password; /* NULL data if it is unknown */
	json_t *groups;        /* an object whose keys are the groups, or NULL */
	bool has_certificate;  /* it logs in by one, and `password` is its subject */
};

static bool check_name(const struct user_reader *reader, struct slice name, struct status *status)
{
	if (slice_is(name, FIRST_ADMIN))
		return status_fail(
			status, STATUS_INVALID,
			"Penstock's own administrator has that name, and stays as it is; "
			"give these clients a user of another name.");
	if (json_object_getn(reader->seen, name.data, name.length))
		return status_fail(status, STATUS_INVALID, "It is declared twice; keep one.");
	return user_name_check(name, status);
}

static bool is_usable(struct slice password)
{
	struct status unused;

	return !slice_fits(password, SLICE("ENC(*)")) && auth_check_new_password(password, &unused);
}

static void add_user(const struct user_reader *reader, struct source_user source)
{
	struct conversion *conversion = reader->conversion;
	struct xml_place place = AT(source.element, NULL);
	struct slice shown = text_excerpt(source.name);
	struct status refusal;

	if (!check_name(reader, source.name, &refusal)) {
		status_prefix(&refusal, "User \"%.*s\" is left out. ", SLICE_ARGS(shown));
		conversion_omit(conversion, place, &refusal);
		return;
	}
	json_t *user = json_pack("{s:s%, s:s}", "name", source.name.data, source.name.length,
				 "role", role_names[ROLE_APP]);

	if (source.has_certificate)
		conversion_note(
			conversion, NOTE_CHANGED, place,
			"User \"%.*s\" has the subject of a certificate, so it gets no password. "
			"A certificate logs in as the user of its common name; rename the user if "
			"that differs.",
			SLICE_ARGS(shown));
	else if (is_usable(source.password))
		json_object_set_new(user, "password",
				    json_stringn(source.password.data, source.password.length));
	else
		conversion_note(conversion, NOTE_OMITTED, place,
				"The password of \"%.*s\" is unknown, encrypted, or shorter than 8 "
				"characters, so the user gets none; set one after applying.",
				SLICE_ARGS(shown));
	if (reader->rights_by_group)
		json_object_set_new(user, "grants",
				    authorization_map_grants(conversion, place,
							     reader->rights_by_group,
							     source.groups));
	conversion_member(reader->seen, source.name);
	json_array_append_new(conversion->users, user);
}

static void read_user(const struct user_reader *reader, struct xml_element *element)
{
	struct conversion *conversion = reader->conversion;
	struct slice groups = conversion_text(conversion, AT(element, "groups"));
	struct source_user user = {.element = element,
				   .name = conversion_required(conversion, AT(element, "username")),
				   .password = conversion_text(conversion, AT(element, "password")),
				   .groups = json_object()};

	for (struct slice group; slice_next_part(&groups, ',', &group);)
		if (slice_trim(group).length)
			conversion_member(user.groups, slice_trim(group));
	if (user.name.data)
		add_user(reader, user);
	json_decref(user.groups);
}

static bool admits_everyone(const struct xml_element *plugin)
{
	static const char *const names[] = {"connectionDotFilePlugin",
					    "destinationDotFilePlugin",
					    "destinationsPlugin",
					    "discardingDLQBrokerPlugin",
					    "forcePersistencyModeBrokerPlugin",
					    "loggingBrokerPlugin",
					    "multicastTraceBrokerPlugin",
					    "redeliveryPlugin",
					    "runtimeConfigurationPlugin",
					    "statisticsBrokerPlugin",
					    "timeStampingBrokerPlugin",
					    "traceBrokerPathPlugin",
					    "udpTraceBrokerPlugin",
					    "virtualSelectorCacheBrokerPlugin",
					    NULL};

	return keywords_find(names, slice_of(plugin->name)) >= 0;
}

/*
 * Whether anything but `simple`, which may be NULL, could be checking clients. Every plugin could,
 * unless it is known not to, and so could a Spring <property>, which may set the plugins.
 */
static bool may_check_clients(const struct xml_element *broker, const struct xml_element *simple)
{
	for (const struct xml_element *element = broker; element;
	     element = xml_next(element, broker)) {
		if (xml_is(element->parent, "plugins") && element != simple &&
		    !admits_everyone(element))
			return true;
		if ((element->parent == broker && xml_is(element, "property")) ||
		    xml_is(element, "messageAuthorizationPolicy") ||
		    xml_find_attribute(element, "messageAuthorizationPolicy"))
			return true;
	}
	return xml_find_attribute(broker, "plugins");
}

static void read_simple_plugin(const struct user_reader *reader, const struct xml_element *broker,
			       struct xml_element *plugin)
{
	struct conversion *conversion = reader->conversion;
	struct xml_place anonymous = AT(plugin, "anonymousAccessAllowed");

	xml_each(element, xml_take_child(plugin, "users"))
		if (xml_take_if(element, "authenticationUser"))
			read_user(reader, element);
	if (!conversion_flag(conversion, anonymous, false))
		return;
	if (reader->rights_by_group)
		conversion_note(
			conversion, NOTE_OMITTED, anonymous,
			"With auth.anonymous, a client without a login could use every "
			"destination, which the map does not allow; give those clients a user.");
	else if (may_check_clients(broker, plugin))
		conversion_note(conversion, NOTE_OMITTED, anonymous,
				"Another plugin may be checking the clients that have no login; "
				"give those clients a user.");
	else
		conversion_recommend(conversion, anonymous, "auth.anonymous", SLICE("true"));
}

/* groups.properties lists each group's users. Returns each user's groups. */
static json_t *groups_by_user(json_t *group_file)
{
	json_t *by_user = json_object();
	const char *group;
	json_t *list;

	json_object_foreach(group_file, group, list) {
		struct slice members = slice_of(json_string_value(list));

		for (struct slice user; slice_next_part(&members, ',', &user);)
			conversion_member(conversion_member(by_user, slice_trim(user)),
					  slice_of(group));
	}
	return by_user;
}

/*
 * The file of JAAS's certificate module has the form of users.properties. In place of a password it
 * has a subject or a /pattern/ of subjects, neither of which is secret.
 */
static bool is_subject(struct slice text)
{
	return slice_contains_any_case(text, SLICE("CN=")) || slice_fits(text, SLICE("*=*,*=*")) ||
	       slice_fits(text, SLICE("/*/"));
}

static void read_files(const struct user_reader *reader, struct xml_element *element)
{
	struct conversion *conversion = reader->conversion;
	json_t *groups = groups_by_user(conversion->group_file);
	const char *name;
	json_t *password;

	if (reader->rights_by_group && !conversion->group_file)
		conversion_note(conversion, NOTE_OMITTED, AT(element, NULL),
				"The users' groups are unknown, so they get no grant; give "
				"groups.properties too, and convert again.");
	json_object_foreach(conversion->user_file, name, password) {
		struct slice text = slice_of(json_string_value(password));

		add_user(reader, (struct source_user){.element = element,
						      .name = slice_of(name),
						      .password = text,
						      .has_certificate = is_subject(text),
						      .groups = json_object_get(groups, name)});
	}
	json_decref(groups);
}

static bool uses_jaas(const struct xml_element *plugins)
{
	xml_each(plugin, plugins)
		if (slice_fits(slice_of(plugin->name), SLICE("jaas*")))
			return true;
	return false;
}

void convert_users(struct conversion *conversion, struct xml_element *broker,
		   struct xml_element *plugins)
{
	struct user_reader reader = {.conversion = conversion,
				     .rights_by_group =
					     authorization_map_read(conversion, broker, plugins),
				     .seen = json_object()};
	struct xml_element *simple = xml_take_child(plugins, "simpleAuthenticationPlugin");

	read_simple_plugin(&reader, broker, simple);
	if (conversion->user_file && simple && !uses_jaas(plugins)) {
		conversion_note(conversion, NOTE_UNNEEDED, AT(simple, NULL),
				"Only this plugin's users could log in, so those of "
				"users.properties are left out.");
	} else if (conversion->user_file) {
		struct xml_element *jaas = xml_take_child(plugins, "jaasAuthenticationPlugin");

		xml_take_whole(jaas);
		read_files(&reader, jaas ? jaas : broker);
	}
	if (!reader.rights_by_group && !conversion->user_file && !simple &&
	    !may_check_clients(broker, NULL)) {
		conversion_recommend(conversion, AT(broker, NULL), "auth.anonymous", SLICE("true"));
		conversion_note(
			conversion, NOTE_CHANGED, AT(broker, NULL),
			"This broker asks for no login, and Penstock does unless auth.anonymous "
			"is on. It is safer to leave that off, and give each application a user.");
	}
	json_decref(reader.rights_by_group);
	json_decref(reader.seen);
}
