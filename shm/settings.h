/* Channel settings: their names, ranges, defaults and text, in one table for every program. */
#pragma once

#include "lanebus.h"

#define SETTING_COUNT_MAX (INT64_C(1) << 24) /* of max-messages, reserve and history */

#define SETTING_PRODUCERS_MAX 4096

#define SETTING_RIGHTS (LANEBUS_SET_MAY_RECEIVE | LANEBUS_SET_MAY_SEND | LANEBUS_SET_MAY_ADMINISTER)

/* Every setting, stated, at its built-in default. */
struct lanebus_settings settings_defaults(void);

const struct lanebus_setting_info *settings_info(size_t index);
int settings_parse(struct lanebus_settings *settings, const char *name, const char *value);
int64_t settings_format(const struct lanebus_settings *settings, size_t index,
                        char text[LANEBUS_SETTING_TEXT_SIZE]);

/* Marks the fields that are not zero as stated, and checks the range of all that are stated. */
int settings_check(struct lanebus_settings *settings);

/* The same, after turning the names of users and groups into numbers, which can take long. */
int settings_check_with_names(struct lanebus_settings *settings);

/* From here on, settings have been checked. */
void settings_overlay(struct lanebus_settings *settings, const struct lanebus_settings *stated);

/* What a new channel gets: `stated` over `defaults` over the built-in values. */
struct lanebus_settings settings_resolve(const struct lanebus_settings *defaults,
                                         const struct lanebus_settings *stated);

/* -EEXIST if a channel's settings differ from any that is stated. */
int settings_require(const char *channel, const struct lanebus_settings *actual,
                     const struct lanebus_settings *stated);

/* -EPERM if a stated setting would change one that is fixed. */
int settings_allow_change(const char *channel, const struct lanebus_settings *actual,
                          const struct lanebus_settings *stated);

int settings_check_priority(int64_t priority);
int settings_check_ttl(int64_t ttl_ms);

/* For settings that have one. */
uint32_t settings_owner(const struct lanebus_settings *settings);

/* The bits in `stated` of those that cannot change on a live channel. */
uint64_t settings_fixed(void);
