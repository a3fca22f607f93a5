/*
 * Reads an account's state from its LDAP entry: whether it may be used, and when its password was
 * set. Directory worker thread.
 *
 * Understands the attributes of OpenLDAP's password policy, Active Directory, 389 Directory Server
 * and RFC 2307. An absent attribute restricts nothing.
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

/* Why the account cannot be used, such as "is locked", or NULL if it can. */
const char *ldap_account_why_disabled(LDAP *server, LDAPMessage *entry, int64_t now_ms);

/*
 * When the password was last set. The entry's creation counts too, so that a new account does not
 * inherit the logins of an old one with its name.
 */
int64_t ldap_account_password_changed_ms(LDAP *server, LDAPMessage *entry);
