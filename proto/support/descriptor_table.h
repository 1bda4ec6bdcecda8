#ifndef GBTS_PROTO_SUPPORT_DESCRIPTOR_TABLE_H
#define GBTS_PROTO_SUPPORT_DESCRIPTOR_TABLE_H

// Linux doubles a process's table of descriptors when it is full. If the process has threads, that stalls the call that
// wants one for 10 ms or more. This makes room ahead, for several times those that are open and `more`, within the
// limit.
void descriptor_table_reserve(int more);

#endif
