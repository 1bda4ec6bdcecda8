// What the servers' hellos have told: their limit, and the module table.
#include "client/lib/client.h"
#include "proto/module_table.h"

size_t gbts_client_max_cells(const gbts_client *client)
{
    return client->connected ? atomic_load(&client->farm.hellos.most_cells) : 0;
}

const uint64_t *gbts_module_ids(const gbts_client *client, size_t *count)
{
    const Gbts__ModuleTable *table = client->connected ? client->farm.hellos.table : NULL;
    *count = table ? table->n_id : 0;
    return table ? table->id : NULL;
}

uint64_t gbts_module_fingerprint(const gbts_client *client)
{
    return client->connected ? client->farm.hellos.fingerprint : 0;
}

int gbts_module_get(const gbts_client *client, uint64_t module, enum gbts_module_property property, double *value)
{
    const Gbts__ModuleTable *table = client->connected ? client->farm.hellos.table : NULL;
    size_t index = table ? module_table_find(table, module) : MODULE_NOT_FOUND;
    if (index == MODULE_NOT_FOUND)
        return GBTS_ERROR_ARGUMENT;
    const Gbts__ModuleDesign *design = table->designs[table->design[index]];
    const double values[] = {
        [GBTS_MODULE_LAYER] = table->layer[index],           [GBTS_MODULE_CHANNELS0] = design->axis0->channels,
        [GBTS_MODULE_CHANNELS1] = design->axis1->channels,   [GBTS_MODULE_CHANNEL0_BITS] = design->channel0_bits,
        [GBTS_MODULE_CHANNEL1_BITS] = design->channel1_bits, [GBTS_MODULE_ACTIVATION_SCALE] = design->activation_scale,
        [GBTS_MODULE_SATURATES] = design->saturates != 0,
    };
    if (property < GBTS_MODULE_LAYER || (size_t)property >= sizeof values / sizeof *values)
        return GBTS_ERROR_ARGUMENT;
    *value = values[property];
    return GBTS_OK;
}
