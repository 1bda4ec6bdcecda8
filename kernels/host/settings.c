#include "kernels/settings.h"

#include <math.h>
#include <string.h>

#include "kernels/device/math.h"
#include "kernels/error.h"

// Raised by each release that gives other results for the same settings, so that the hash tells such daemons apart.
#define METHOD_REVISION 3

#define RESOURCE_ROW(field, name, integer, min, max, value, help) {name, integer, false, min, max, value, help},
#define PHYSICS_ROW(field, name, integer, min, max, value, help) {name, integer, true, min, max, value, help},
static const struct engine_setting table[] = {RESOURCE_SETTINGS(RESOURCE_ROW) PHYSICS_SETTINGS(PHYSICS_ROW)};

enum {
    ROWS = sizeof table / sizeof table[0]
};
_Static_assert(ROWS <= ENGINE_MAX_SETTINGS, "engine_config has a value for every row");

const struct engine_setting *engine_settings(size_t *count)
{
    *count = ROWS;
    return table;
}

void engine_config_defaults(struct engine_config *config, enum engine_backend backend)
{
    *config = (struct engine_config){.backend = backend};
    for (size_t row = 0; row < ROWS; row++)
        config->values[row] = table[row].default_value;
}

static bool check_value(const struct engine_setting *setting, double value, struct engine_error *error)
{
    if (!(value >= setting->min && value <= setting->max))
        return error_set(error, "%s is %.10g, but must be from %.10g to %.10g", setting->name, value, setting->min,
                         setting->max);
    if (setting->integer && value != floor(value))
        return error_set(error, "%s is %.10g, but must be a whole number", setting->name, value);
    return true;
}

bool engine_config_set(struct engine_config *config, const char *name, double value, struct engine_error *error)
{
    for (size_t row = 0; row < ROWS; row++) {
        if (strcmp(table[row].name, name) != 0)
            continue;
        if (!check_value(&table[row], value, error))
            return false;
        config->values[row] = value;
        config->given[row] = true;
        return true;
    }
    return error_set(error, "the engine has no setting named %s", name);
}

static uint32_t given_physics(const struct engine_config *config)
{
    _Static_assert(sizeof(struct physics) <= 33 * sizeof(float), "a word has a bit for each setting");
    uint32_t given = 0, bit = 1;
    for (size_t row = 0; row < ROWS; row++) {
        given |= table[row].physics && config->given[row] ? bit : 0;
        bit <<= table[row].physics;
    }
    return given & PHYSICS_DERIVED;
}

uint64_t engine_physics_hash(const struct engine_config *config)
{
    // FNV-1a over 32-bit words: the values as the kernels see them.
    uint64_t hash = 0xcbf29ce484222325U ^ METHOD_REVISION;
    for (size_t row = 0; row < ROWS; row++)
        if (table[row].physics)
            hash = (hash ^ float_bits((float)config->values[row])) * 0x100000001b3U;
    return (hash ^ given_physics(config)) * 0x100000001b3U;
}

bool settings_read(const struct engine_config *config, struct resources *resources, struct physics *physics,
                   struct engine_error *error)
{
    for (size_t row = 0; row < ROWS; row++)
        if (!check_value(&table[row], config->values[row], error))
            return false;

    size_t row = 0;
#define READ_RESOURCE(field, ...) resources->field = (uint32_t)config->values[row++];
#define READ_PHYSICS(field, ...) physics->field = (float)config->values[row++];
    RESOURCE_SETTINGS(READ_RESOURCE)
    PHYSICS_SETTINGS(READ_PHYSICS)
    physics->given = given_physics(config);
    return true;
}
