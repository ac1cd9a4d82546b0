/* The public calls that read and write text. They need no bus. */
#include "libclient/options.h"
#include "shm/base.h"
#include "shm/error.h"
#include "shm/name.h"
#include "shm/quantity.h"
#include "shm/settings.h"

const char *lanebus_last_error(void)
{
    return error_text();
}

int lanebus_check_name(const char *name)
{
    return name_check("channel or subscription", name);
}

const struct lanebus_setting_info *lanebus_setting_info(size_t index)
{
    return settings_info(index);
}

int lanebus_settings_parse(struct lanebus_settings *settings, const char *name, const char *value)
{
    struct lanebus_settings ours;
    int r = options_read_settings(&ours, settings);
    if (r == 0)
        r = settings_parse(&ours, name, value);
    if (r == 0)
        options_write_settings(settings, &ours);
    return r;
}

int64_t lanebus_settings_format(const struct lanebus_settings *settings, size_t index,
                                char text[LANEBUS_SETTING_TEXT_SIZE])
{
    struct lanebus_settings ours;
    sized_read(&ours, sizeof ours, settings, "lanebus_settings"); /* at worst, all zeros */
    return settings_format(&ours, index, text);
}

int lanebus_parse_duration(const char *text, int64_t *ns)
{
    if (keyword_matches("forever", text))
        *ns = LANEBUS_FOREVER;
    else if (!quantity_parse(text, units_of_ns, ns))
        return error_set(-EINVAL,
                         "\"%.100s\" is not a duration; it must be 0, forever, or a number with "
                         "ns, us, ms, s, m, h or d, up to 292 years",
                         text);
    return 0;
}
