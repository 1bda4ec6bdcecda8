#include "proto/support/descriptor_table.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    TIMES_OPEN = 4
};

void descriptor_table_reserve(int more)
{
    int lowest = eventfd(0, EFD_CLOEXEC);
    if (lowest < 0)
        return;
    int high = fcntl(lowest, F_DUPFD_CLOEXEC, (int)MIN((long long)TIMES_OPEN * lowest + more, getdtablesize() - 1));
    if (high >= 0)
        close(high);
    close(lowest);
}
