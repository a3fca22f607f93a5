#include "auth/directory/ldap_account.h"

#include <openssl/asn1.h>

#include "auth/directory/ldap_connection.h"
#include "format/timestamp.h"

/* Bits of Active Directory's userAccountControl, and of its computed counterpart. */
enum {
	UF_ACCOUNT_DISABLE = 0x2,
	UF_LOCKOUT = 0x10,
	UF_DONT_EXPIRE_PASSWD = 0x10000,
	UF_PASSWORD_EXPIRED = 0x800000,
};

#define FILETIME_TICKS_PER_MS 10000
#define MS_FROM_1601_TO_1970 INT64_C(11644473600000)

struct account {
	LDAP *server;
	LDAPMessage *entry;
};

/* An attribute's first value, or "" if it has none. Every value that is read here is short. */
struct short_value {
	char text[64];
};

static struct short_value value_of(struct account account, const char *attribute)
{
	struct berval **values = ldap_get_values_len(account.server, account.entry, attribute);
	struct short_value value = {0};

	if (values && values[0])
		slice_copy(value.text,
			   slice_prefix(slice_of_value(values[0]), sizeof(value.text) - 1));
	ldap_value_free_len(values);
	return value;
}

static bool has(struct account account, const char *attribute)
{
	return value_of(account, attribute).text[0];
}

static bool is_true(struct account account, const char *attribute)
{
	return slice_is_any_case(slice_of(value_of(account, attribute).text), "true");
}

/* 0 if the attribute is absent or is not a number. */
static int64_t number_of(struct account account, const char *attribute)
{
	int64_t number;

	return slice_to_i64(slice_of(value_of(account, attribute).text), &number) ? number : 0;
}

/*
 * Reads a Generalized Time. 0 if it is absent or before 1970, as is the time of a permanent lock.
 */
static int64_t time_ms_of(struct account account, const char *attribute)
{
	ASN1_GENERALIZEDTIME *time = memory_require(ASN1_GENERALIZEDTIME_new());
	struct tm parts;
	bool valid = ASN1_GENERALIZEDTIME_set_string(time, value_of(account, attribute).text) &&
		     ASN1_TIME_to_tm(time, &parts);

	ASN1_GENERALIZEDTIME_free(time);
	return valid ? MAX((int64_t)timegm(&parts) * 1000, 0) : 0;
}

/* Reads a Windows FILETIME. 0 if it is absent or 0, and otherwise at least 1. */
static int64_t filetime_ms_of(struct account account, const char *attribute)
{
	int64_t ticks = number_of(account, attribute);

	return ticks > 0 ? MAX(ticks / FILETIME_TICKS_PER_MS - MS_FROM_1601_TO_1970, 1) : 0;
}

/* Reads a count of days since 1970. 0 if it is absent, or is the -1 that means never. */
static int64_t days_ms_of(struct account account, const char *attribute)
{
	int64_t days = number_of(account, attribute);

	return days > 0 ? MIN(days, INT32_MAX) * DAY_MS : 0;
}

static bool has_passed(struct account account, const char *attribute, int64_t now_ms)
{
	return has(account, attribute) && time_ms_of(account, attribute) <= now_ms;
}

/* lockoutTime stays after a lockout is over, so it counts only without the computed flag. */
static bool is_locked(struct account account, int64_t now_ms)
{
	return has_passed(account, "pwdAccountLockedTime", now_ms) ||
	       (has(account, "msDS-User-Account-Control-Computed")
			? number_of(account, "msDS-User-Account-Control-Computed") & UF_LOCKOUT
			: number_of(account, "lockoutTime"));
}

static bool is_disabled(struct account account, int64_t now_ms)
{
	return number_of(account, "userAccountControl") & UF_ACCOUNT_DISABLE ||
	       is_true(account, "nsAccountLock") || time_ms_of(account, "pwdStartTime") > now_ms;
}

static bool has_expired(struct account account, int64_t now_ms)
{
	int64_t windows_end_ms = filetime_ms_of(account, "accountExpires");
	int64_t unix_end_ms = days_ms_of(account, "shadowExpire");

	return has_passed(account, "pwdEndTime", now_ms) ||
	       (windows_end_ms && windows_end_ms <= now_ms) ||
	       (unix_end_ms && unix_end_ms <= now_ms);
}

static bool must_change_password(struct account account)
{
	if (is_true(account, "pwdReset"))
		return true;
	if (has(account, "msDS-User-Account-Control-Computed"))
		return number_of(account, "msDS-User-Account-Control-Computed") &
		       UF_PASSWORD_EXPIRED;
	return has(account, "pwdLastSet") && !number_of(account, "pwdLastSet") &&
	       !(number_of(account, "userAccountControl") & UF_DONT_EXPIRE_PASSWD);
}

const char *ldap_account_why_disabled(LDAP *server, LDAPMessage *entry, int64_t now_ms)
{
	struct account account = {.server = server, .entry = entry};

	if (is_disabled(account, now_ms))
		return "is disabled";
	if (has_expired(account, now_ms))
		return "has expired";
	if (is_locked(account, now_ms))
		return "is locked";
	return must_change_password(account) ? MUST_CHANGE_PASSWORD : NULL;
}

int64_t ldap_account_password_changed_ms(LDAP *server, LDAPMessage *entry)
{
	struct account account = {.server = server, .entry = entry};
	const int64_t times_ms[] = {
		time_ms_of(account, "createTimestamp"),
		time_ms_of(account, "pwdChangedTime"),
		filetime_ms_of(account, "pwdLastSet"),
		days_ms_of(account, "shadowLastChange"),
	};
	int64_t latest_ms = 0;

	for (size_t i = 0; i < COUNT_OF(times_ms); i++)
		latest_ms = MAX(latest_ms, times_ms[i]);
	return latest_ms;
}
