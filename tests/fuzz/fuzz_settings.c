/* Text as the daemon's config file, with its settings, and as a quantity. Whatever is accepted must
 * be valid, and must read back the same once it is printed. */
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/config.h"
#include "shm/geometry.h"
#include "shm/quantity.h"
#include "shm/settings.h"
#include "tests/fuzz/fuzz.h"

static void check_settings(const struct lanebus_settings *defaults, struct lanebus_settings stated)
{
    require(settings_check(&stated) == 0);
    struct lanebus_settings whole = settings_resolve(defaults, &stated);
    struct lanebus_settings again = { .size = sizeof again };
    for (size_t i = 0; settings_info(i); i++) {
        char text[LANEBUS_SETTING_TEXT_SIZE];
        lanebus_settings_format(&whole, i, text);
        require(lanebus_settings_parse(&again, settings_info(i)->name, text) == 0);
    }
    require(settings_require("c", &whole, &again) == 0);
    require(settings_require("c", &again, &whole) == 0);

    struct geometry g = geometry_from_settings(&whole);
    require(g.arena_offset < g.near_size && g.near_size <= g.messages_size);
    require((uint64_t)g.units << g.unit_shift >= g.max_bytes);
}

static void read_as_config(const uint8_t *data, size_t size)
{
    int fd = memfd_create("config", MFD_CLOEXEC);
    require(fd >= 0 && write(fd, data, size) == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct config config = CONFIG_BUILT_IN;
    if (config_read(&config, path) == 0) {
        check_settings(&config.defaults, config.defaults);
        for (size_t i = 0; i < config.channel_count; i++) {
            require(lanebus_check_name(config.channels[i].name) == 0);
            check_settings(&config.defaults, config.channels[i].settings);
        }
    } else {
        require(strncmp(lanebus_last_error(), path, strlen(path)) == 0);
    }
    config_free(&config);
    close(fd);
}

static void read_as_quantity(const char *text, const struct unit *units)
{
    int64_t value, again;
    char printed[32];
    if (!quantity_parse(text, units, &value))
        return;
    quantity_format(value, units, printed, sizeof printed);
    require(value >= 0 && quantity_parse(printed, units, &again) && again == value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as_config(data, size);

    char *text = strndup((const char *)data, size);
    require(text);
    read_as_quantity(text, plain_counts);
    read_as_quantity(text, units_of_bytes);
    read_as_quantity(text, units_of_ms);
    read_as_quantity(text, units_of_ns);
    lanebus_parse_duration(text, &(int64_t){ 0 });
    free(text);
    return 0;
}
