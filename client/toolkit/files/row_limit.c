#include "client/toolkit/files/row_limit.h"

void row_limit_count(struct row_limit *limit, struct table *table, uint64_t module, const char *items)
{
    const struct module_lookup *modules = limit->modules;
    if (!modules || !modules->max_cells)
        return;
    if (limit->rows++ == 0 || module != limit->module)
        limit->is_sent = !modules->gives_no_seeds || !modules->gives_no_seeds(modules->context, module);
    limit->module = module;
    limit->sent += limit->is_sent;
    if (limit->sent > modules->max_cells)
        table_fail(table, TOO_MANY_ROWS, items, modules->max_cells, modules->owner);
}
