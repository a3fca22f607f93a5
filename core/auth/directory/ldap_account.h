/*
 * What a user's LDAP entry says of the account: whether it may be used, and when its password was
 * set. The directories' thread. It knows the attributes of OpenLDAP's password policy, Active
 * Directory, 389 Directory Server and RFC 2307. An attribute that is absent restricts nothing.
 */
#pragma once

#include <ldap.h>
#include <stdint.h>

#define MUST_CHANGE_PASSWORD "needs a new password"

/* The attributes that a search has to ask for by name, since most are operational. */
#define ACCOUNT_ATTRIBUTES                                                                         \
	"createTimestamp", "pwdChangedTime", "pwdAccountLockedTime", "pwdStartTime", "pwdEndTime", \
		"pwdReset", "userAccountControl", "msDS-User-Account-Control-Computed",            \
		"lockoutTime", "accountExpires", "pwdLastSet", "nsAccountLock", "shadowExpire",    \
		"shadowLastChange"

/* Why the account cannot be used, such as "is locked". NULL if it can. */
const char *account_why_disabled(LDAP *server, LDAPMessage *entry, int64_t now_ms);

/* An entry's creation counts too, so a new account does not inherit an old one's logins. */
int64_t account_password_changed_ms(LDAP *server, LDAPMessage *entry);
