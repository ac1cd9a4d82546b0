lanebus_settings_parse(3) "lanebus @VERSION@"

# NAME

lanebus_settings_parse, lanebus_settings_format, lanebus_setting_info,
lanebus_parse_duration, lanebus_check_name - settings, durations and names as
text

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

These need no bus, and keep no pointer to their arguments. *lanebus*(7)
describes each setting.

*lanebus_settings_parse*() states one setting from text, as in ("ttl", "250ms").
Letter case does not matter. *settings->size* must be set.

*lanebus_settings_format*() writes the setting with this index in the form that
the parser reads.

*lanebus_setting_info*() describes the setting with this index. They count from
0, in the order of the fields of *struct lanebus_settings*.

@struct lanebus_setting_info@

*lanebus_parse_duration*() reads "0", "forever", or a number with ns, us, ms, s,
m, h or d, as in "1.5s", into nanoseconds.

*lanebus_check_name*() says whether a text can name a channel or a subscription:
1 to 255 bytes without control characters.

# RETURN VALUE

*lanebus_settings_format*() returns the setting's field, or 0 for one that is
text. *lanebus_setting_info*() returns a constant of the library's, or NULL past
the last. The others return 0, or a negative errno.

# ERRORS

*-EINVAL*
	The name, the value or the duration is wrong, a user or group is unknown, or
	*size* is not set.

*-E2BIG*
	A list of users is too long, or the struct states a setting of a later
	version.

*-ENOMEM*
	There is no memory for looking a user up.

# THREADS AND BLOCKING

All are thread-safe. None blocks, except that names of users and groups are
looked up in the system's database.

# EXAMPLE

```
void print_settings(const struct lanebus_settings *settings)
{
    const struct lanebus_setting_info *info;
    char text[LANEBUS_SETTING_TEXT_SIZE];
    for (size_t i = 0; (info = lanebus_setting_info(i)); i++) {
        lanebus_settings_format(settings, i, text);
        printf("%s = %s\\n", info->name, text);
    }
}
```

# SEE ALSO

*lanebus_channel_create*(3), *lanebus*(7)
